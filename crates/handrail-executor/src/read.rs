//! One element's whole text, or a range of a table.

use handrail_contract::{LimitKind, Observation, Reason, limits};
use handrail_core::ElementId;
use handrail_core::plan::{Target, at_most};
use handrail_desktop::{CellRange, Deadline, Layout};

use crate::Result;
use crate::batch::find::SearchScope;
use crate::desktop::Desktop;

impl Desktop {
    pub(crate) fn read(
        &self,
        layout: &Layout,
        (id, range): (ElementId, Option<CellRange>),
        deadline: &Deadline,
        into: &mut Observation,
    ) -> Result<()> {
        let (window, _) = self.cache.lock().element(id)?;
        let element = self.find(
            layout,
            self.window_in(layout, window)?,
            &Target::Element(id),
            SearchScope::OffScreenToo,
            deadline,
        )?;
        match range {
            Some(range) => into.cells = Some(self.accessibility.cells(&element, range, deadline)?),
            None => into.text = Some(self.accessibility.value(&element, deadline)?),
        }
        Ok(())
    }
}

/// Reads `"A1:C10"`, or `"B2"` for one cell.
pub(crate) fn parse_range(text: &str) -> Result<CellRange> {
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    let ([row, column], [last_row, last_column]) = parse_cell(first)
        .zip(parse_cell(last))
        .ok_or(Reason::InvalidRequest.because("cells must be a range such as \"A1:C10\""))?;
    let count = (u64::from(row.abs_diff(last_row)) + 1) * (u64::from(column.abs_diff(last_column)) + 1);
    at_most(LimitKind::Value, count, limits::WHOLE_TREE_ELEMENTS as u64, "cells in a range")?;
    let ordered = |one: i32, other: i32| [one.min(other), one.max(other)];
    Ok(CellRange { rows: ordered(row, last_row), columns: ordered(column, last_column) })
}

pub(crate) fn parse_cell(text: &str) -> Option<[i32; 2]> {
    let text = text.trim().replace('$', "").to_ascii_uppercase();
    let (letters, digits) = text.split_at(text.find(|character: char| !character.is_ascii_uppercase())?);
    let column = letters
        .bytes()
        .try_fold(0i32, |sum, letter| sum.checked_mul(26)?.checked_add((letter - b'@').into()))?;
    let row: i32 = digits.parse().ok()?;
    (row > 0 && column > 0).then(|| [row - 1, column - 1])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_read_as_spreadsheets_write_them() {
        assert_eq!(parse_range("A1:C10"), Ok(CellRange { rows: [0, 9], columns: [0, 2] }));
        assert_eq!(parse_range("$ab$3:z2"), Ok(CellRange { rows: [1, 2], columns: [25, 27] }));
        assert_eq!(parse_range("B2"), Ok(CellRange { rows: [1, 1], columns: [1, 1] }));
        for bad in ["", "A", "7", "A0", "A1:", "ZZZZZZZZZ1", "A-2147483648"] {
            assert_eq!(parse_range(bad).unwrap_err().reason, Reason::InvalidRequest, "{bad}");
        }
        assert_eq!(parse_range("A1:Z1000").unwrap_err().reason, Reason::LimitExceeded);
    }
}
