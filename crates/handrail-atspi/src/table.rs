//! Reading tables that are too large to list: the cells on the screen, and ranges on request.

use std::ops::Range;

use futures_util::future::join_all;
use handrail_contract::{LimitKind, Reason, limits};
use handrail_desktop::{CellRange, Handle, Rect, Result, TreeScope};

use crate::calls::CallContext;
use crate::coordinates::CoordinateSpace;
use crate::dbus::{ACCESSIBLE, COMPONENT, TABLE, TEXT};
use crate::{node, value};

/// How many rows or columns are asked about at once, in the search for the last visible one.
const SEARCH_BATCH: i32 = 16;
/// The most rows, and the most columns, that count as visible.
const MAX_VISIBLE_LINES: i32 = 256;
/// The most rows that are tried one by one, in the search for the first visible one.
const MAX_ROWS_SCANNED: i32 = 512;

/// A cell with its row and column, or a header, which has none.
type TableChild = (Handle, Option<[i32; 2]>);

/// Lists a table's headers and cells, and also returns its number of rows if some are left out.
///
/// Only the cells within `bounds` are listed, unless `scope` asks for all of them and they fit in a tree.
pub(crate) async fn list_children(
    calls: &CallContext<'_>,
    table: &Handle,
    scope: TreeScope,
    bounds: Option<Rect>,
    space: CoordinateSpace,
) -> Option<(Vec<TableChild>, Option<usize>)> {
    let [rows, columns] = read_size(calls, table).await?;
    let fits = i64::from(rows) * i64::from(columns) <= limits::WHOLE_TREE_ELEMENTS as i64;
    let (listed_rows, listed_columns) = if rows == 0 || (scope == TreeScope::All && fits) {
        (0..rows, 0..columns.min(limits::WHOLE_TREE_ELEMENTS as i32))
    } else if let Some(bounds) = bounds {
        find_visible_ranges(calls, table, [rows, columns], bounds, space).await
    } else {
        (0..0, 0..0)
    };
    let headers = listed_columns.clone().map(|column| async move {
        Some((calls.call_for_element(table, TABLE, "GetColumnHeader", &column).await?, None))
    });
    let positions =
        listed_rows.clone().flat_map(|row| listed_columns.clone().map(move |column| [row, column]));
    let cells = positions
        .map(|position| async move { Some((cell_at(calls, table, position).await?, Some(position))) });
    let (headers, cells) = tokio::join!(join_all(headers), join_all(cells));
    let total_rows = if listed_rows.len() < rows as usize { Some(rows as usize) } else { None };
    Some((headers.into_iter().chain(cells).flatten().collect(), total_rows))
}

/// Reads the texts of a range of cells, row by row. A cell that cannot be read is empty.
pub(crate) async fn read_cells(
    calls: &CallContext<'_>,
    table: &Handle,
    range: CellRange,
) -> Result<Vec<Vec<String>>> {
    let Some([rows, columns]) = read_size(calls, table).await else {
        return Err(Reason::UnsupportedOperation.because("cells needs read to name a table"));
    };
    if range.rows[1] >= rows || range.columns[1] >= columns {
        return Err(
            Reason::InvalidRequest.because(format!("the table has {rows} rows and {columns} columns"))
        );
    }
    let read_row = |row| {
        join_all((range.columns[0]..=range.columns[1]).map(move |column| async move {
            read_cell_text(calls, table, [row, column]).await.unwrap_or_default()
        }))
    };
    Ok(join_all((range.rows[0]..=range.rows[1]).map(read_row)).await)
}

/// Reads a whole table, with a line for each row and a tab between its cells. Returns `None` if it gives no size.
pub(crate) async fn read_all(calls: &CallContext<'_>, table: &Handle) -> Result<Option<String>> {
    let Some([rows, columns]) = read_size(calls, table).await else { return Ok(None) };
    if i64::from(rows) * i64::from(columns) > limits::WHOLE_TREE_ELEMENTS as i64 {
        return Err(LimitKind::Value.exceeded(format!(
            "the table has {rows} rows and {columns} columns, which is too many to read at once; give a range as cells"
        )));
    }
    let cells =
        read_cells(calls, table, CellRange { rows: [0, rows - 1], columns: [0, columns - 1] }).await?;
    Ok(Some(cells.iter().map(|row| row.join("\t")).collect::<Vec<_>>().join("\n")))
}

/// Reads the text of the cell at this row and column. Returns `None` if it is gone, secure or too long.
async fn read_cell_text(calls: &CallContext<'_>, table: &Handle, position: [i32; 2]) -> Option<String> {
    let cell = cell_at(calls, table, position).await?;
    let node = node::read(calls, &cell).await?;
    let own_text = value::read_whole(calls, &cell).await.ok()?;
    if !own_text.is_empty() || (node.implements(TEXT) && node.child_count == 0) {
        return Some(own_text);
    }
    // A cell that holds an icon and a text, say, has them as children.
    let parts = calls.children(&cell).await;
    let texts = join_all(parts.iter().map(|part| value::read_whole(calls, part))).await;
    Some(texts.into_iter().flatten().collect())
}

/// Reads how many rows and columns a table has. Returns `None` if the element is no table.
async fn read_size(calls: &CallContext<'_>, table: &Handle) -> Option<[i32; 2]> {
    let (rows, columns) =
        tokio::join!(calls.property(table, TABLE, "NRows"), calls.property(table, TABLE, "NColumns"));
    let size = [rows?, columns?];
    if size.iter().all(|count| *count >= 0) { Some(size) } else { None }
}

/// Returns the cell at this row and column.
async fn cell_at(calls: &CallContext<'_>, table: &Handle, [row, column]: [i32; 2]) -> Option<Handle> {
    calls.call_for_element(table, TABLE, "GetAccessibleAt", &(row, column)).await
}

/// Finds the rows and the columns of a table that lie within `bounds`.
async fn find_visible_ranges(
    calls: &CallContext<'_>,
    table: &Handle,
    [rows, columns]: [i32; 2],
    bounds: Rect,
    space: CoordinateSpace,
) -> (Range<i32>, Range<i32>) {
    let is_visible = async |position| {
        let Some(cell) = cell_at(calls, table, position).await else { return false };
        node::read_extents(calls, &cell, space)
            .await
            .is_some_and(|extents| extents.intersection(bounds).is_some())
    };
    let [first_row, first_column] = match find_first_visible_cell(calls, table, bounds, space).await {
        Some(first) => first,
        // A table that does not know its own position cannot answer a hit test, though its cells know theirs.
        None => [
            first_visible(rows.min(MAX_ROWS_SCANNED), async |row| is_visible([row, 0]).await)
                .await
                .unwrap_or(0),
            0,
        ],
    };
    let columns =
        visible_prefix(first_column..columns, async |column| is_visible([first_row, column]).await).await;
    // The first column may have no width, as when it is for icons that no row has.
    let last_column = first_column.max(columns.end - 1);
    let is_row_visible =
        async |row| is_visible([row, first_column]).await || is_visible([row, last_column]).await;
    (visible_prefix(first_row..rows, is_row_visible).await, columns)
}

/// Finds the first visible row and column, by trying points down from the top left corner, which may hold headers.
async fn find_first_visible_cell(
    calls: &CallContext<'_>,
    table: &Handle,
    bounds: Rect,
    space: CoordinateSpace,
) -> Option<[i32; 2]> {
    let origin = space.origin();
    let to_app_units = |length: i32| (f64::from(length) / space.scale) as i32;
    let left = to_app_units(bounds.x - origin.x);
    let top = to_app_units(bounds.y - origin.y);
    let probes =
        (0..10).map(|step| position_at_point(calls, table, [left + 4 + step * 4, top + 2 + step * 8], space));
    let found: Vec<[i32; 2]> = join_all(probes).await.into_iter().flatten().collect();
    let first_row = found.iter().map(|[row, _]| *row).min()?;
    let first_column = found.iter().map(|[_, column]| *column).min()?;
    Some([first_row, first_column])
}

/// Returns the row and column of the cell at a point, which is in the application's own coordinates.
async fn position_at_point(
    calls: &CallContext<'_>,
    table: &Handle,
    [x, y]: [i32; 2],
    space: CoordinateSpace,
) -> Option<[i32; 2]> {
    let cell =
        calls.call_for_element(table, COMPONENT, "GetAccessibleAtPoint", &(x, y, space.coord_type())).await?;
    if cell == *table {
        return None;
    }
    let index: i32 = calls.call(&cell, ACCESSIBLE, "GetIndexInParent", &()).await?;
    let row: i32 = calls.call(table, TABLE, "GetRowAtIndex", &index).await?;
    let column: i32 = calls.call(table, TABLE, "GetColumnAtIndex", &index).await?;
    if row >= 0 && column >= 0 { Some([row, column]) } else { None }
}

/// Returns the first index below `count` that is visible.
async fn first_visible(count: i32, is_visible: impl AsyncFn(i32) -> bool) -> Option<i32> {
    for from in (0..count).step_by(SEARCH_BATCH as usize) {
        let visible = join_all((from..count.min(from + SEARCH_BATCH)).map(|index| is_visible(index))).await;
        if let Some(first) = visible.iter().position(|is_visible| *is_visible) {
            return Some(from + first as i32);
        }
    }
    None
}

/// Returns the start of `range`, up to the last index that is visible. A hidden row or column does not end it.
async fn visible_prefix(range: Range<i32>, is_visible: impl AsyncFn(i32) -> bool) -> Range<i32> {
    let limit = range.end.min(range.start.saturating_add(MAX_VISIBLE_LINES));
    let mut end = range.start;
    for from in (range.start..limit).step_by(SEARCH_BATCH as usize) {
        let batch = from..limit.min(from.saturating_add(SEARCH_BATCH));
        let visible = join_all(batch.map(|index| is_visible(index))).await;
        let Some(furthest) = visible.iter().rposition(|is_visible| *is_visible) else { break };
        end = from + furthest as i32 + 1;
    }
    range.start..end
}
