//! The names of table cells and ranges, as spreadsheets write them.

use handrail_contract::{LimitKind, Reason, limits};
use handrail_core::plan::check_limit;
use handrail_desktop::{CellRange, Element, Result};

/// Parses `"A1:C10"`, or `"B2"` for one cell.
pub(super) fn parse_range(text: &str) -> Result<CellRange> {
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    let (Some([row, column]), Some([last_row, last_column])) = (parse_cell(first), parse_cell(last)) else {
        return Err(Reason::InvalidRequest.because("cells must be a range such as \"A1:C10\""));
    };
    let count = (u64::from(row.abs_diff(last_row)) + 1) * (u64::from(column.abs_diff(last_column)) + 1);
    check_limit(LimitKind::Value, count, limits::WHOLE_TREE_ELEMENTS as u64, "cells in a range")?;
    let ordered = |one: i32, other: i32| [one.min(other), one.max(other)];
    Ok(CellRange { rows: ordered(row, last_row), columns: ordered(column, last_column) })
}

/// Parses a cell's name, such as `"B2"`, into its row and column, counted from 0.
pub(super) fn parse_cell(text: &str) -> Option<[i32; 2]> {
    let text = text.trim().replace('$', "").to_ascii_uppercase();
    let (letters, digits) = text.split_at(text.find(|character: char| !character.is_ascii_uppercase())?);
    let mut column: i32 = 0;
    for letter in letters.bytes() {
        column = column.checked_mul(26)?.checked_add(i32::from(letter - b'A') + 1)?;
    }
    let row: i32 = digits.parse().ok()?;
    if row < 1 || column < 1 {
        return None;
    }
    Some([row - 1, column - 1])
}

/// Whether an element is a cell that is named after its place, such as `C5`.
pub(super) fn is_spreadsheet_cell(element: &Element) -> bool {
    element.cell.is_some() && parse_cell(&element.name) == element.cell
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
