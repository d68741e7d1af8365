//! Tables too large to list: the cells on screen, and ranges on request.

use std::ops::Range;

use futures_util::future::join_all;
use handrail_contract::{Reason, limits};
use handrail_desktop::{CellRange, Handle, Rect, Result, TreeScope};

use crate::calls::{ACCESSIBLE, COMPONENT, Calls, TABLE, TEXT};
use crate::node::coordinates;
use crate::space::Space;

/// Rows or columns asked about at once, in the search for the edge of what shows.
const STRIDE: i32 = 16;
const MOST_ON_SCREEN: i32 = 256;

/// A header has no row and column.
type Child = (Handle, Option<[i32; 2]>);

impl Calls<'_> {
    /// Headers and cells, and the number of rows where some are left out.
    pub async fn table_children(
        &self,
        table: &Handle,
        scope: TreeScope,
        bounds: Option<Rect>,
        space: Space,
    ) -> Option<(Vec<Child>, Option<usize>)> {
        let [rows, columns] = self.table_size(table).await?;
        let fits = i64::from(rows) * i64::from(columns) <= limits::WHOLE_TREE_ELEMENTS as i64;
        let (listed_rows, listed_columns) = if rows == 0 || (scope == TreeScope::All && fits) {
            (0..rows, 0..columns.min(limits::WHOLE_TREE_ELEMENTS as i32))
        } else {
            self.range_on_screen(table, [rows, columns], bounds, space).await.unwrap_or_default()
        };
        let headers = listed_columns.clone().map(|column| async move {
            Some((self.element(table, TABLE, "GetColumnHeader", &column).await?, None))
        });
        let places =
            listed_rows.clone().flat_map(|row| listed_columns.clone().map(move |column| [row, column]));
        let cells = places.map(|place| async move { Some((self.cell(table, place).await?, Some(place))) });
        let (headers, cells) = tokio::join!(join_all(headers), join_all(cells));
        let total_rows = usize::try_from(rows).ok().filter(|rows| listed_rows.len() < *rows);
        Some((headers.into_iter().chain(cells).flatten().collect(), total_rows))
    }

    pub async fn cell_texts(&self, table: &Handle, range: CellRange) -> Result<Vec<Vec<String>>> {
        let not_a_table = Reason::UnsupportedOperation.because("cells needs read to name a table");
        let [rows, columns] = self.table_size(table).await.ok_or(not_a_table)?;
        if range.rows[1] >= rows || range.columns[1] >= columns {
            return Err(
                Reason::InvalidRequest.because(format!("the table has {rows} rows and {columns} columns"))
            );
        }
        let row_of = |row| {
            join_all((range.columns[0]..=range.columns[1]).map(move |column| async move {
                self.cell_text(table, [row, column]).await.unwrap_or_default()
            }))
        };
        Ok(join_all((range.rows[0]..=range.rows[1]).map(row_of)).await)
    }

    async fn cell_text(&self, table: &Handle, place: [i32; 2]) -> Option<String> {
        let cell = self.cell(table, place).await?;
        let node = self.node(&cell).await?;
        let own = self.whole_value(&cell).await.ok()?;
        if !own.is_empty() || (node.has(TEXT) && node.child_count == 0) {
            return Some(own);
        }
        // A cell that holds an icon and a text, say, has them as children.
        let parts = self.children(&cell).await;
        Some(join_all(parts.iter().map(|part| self.whole_value(part))).await.into_iter().flatten().collect())
    }

    async fn table_size(&self, table: &Handle) -> Option<[i32; 2]> {
        let (rows, columns) =
            tokio::join!(self.property(table, TABLE, "NRows"), self.property(table, TABLE, "NColumns"));
        Some([rows?, columns?]).filter(|size| size.iter().all(|count| *count >= 0))
    }

    async fn cell(&self, table: &Handle, [row, column]: [i32; 2]) -> Option<Handle> {
        self.element(table, TABLE, "GetAccessibleAt", &(row, column)).await
    }

    async fn range_on_screen(
        &self,
        table: &Handle,
        [rows, columns]: [i32; 2],
        bounds: Option<Rect>,
        space: Space,
    ) -> Option<(Range<i32>, Range<i32>)> {
        let bounds = bounds?;
        let [row, column] = self.first_cell_on_screen(table, bounds, space).await.unwrap_or([0, 0]);
        let shows = async |place| {
            let Some(cell) = self.cell(table, place).await else { return false };
            self.extents(&cell, space).await.is_some_and(|extents| extents.intersection(bounds).is_some())
        };
        Some(tokio::join!(
            run_of(row..rows, async |row| shows([row, column]).await),
            run_of(column..columns, async |column| shows([row, column]).await),
        ))
    }

    /// Tries points down the top left corner, which may begin with headers.
    async fn first_cell_on_screen(&self, table: &Handle, bounds: Rect, space: Space) -> Option<[i32; 2]> {
        let (origin, own) = (space.origin(), |length: i32| (f64::from(length) / space.scale) as i32);
        let cell_at = async |step: i32| {
            let point = (
                own(bounds.x - origin.x) + 4 + step * 4,
                own(bounds.y - origin.y) + 2 + step * 8,
                coordinates(space),
            );
            let cell = self
                .element(table, COMPONENT, "GetAccessibleAtPoint", &point)
                .await
                .filter(|it| it != table)?;
            let index: i32 = self.call(&cell, ACCESSIBLE, "GetIndexInParent", &()).await?;
            let row: i32 = self.call(table, TABLE, "GetRowAtIndex", &index).await?;
            let column: i32 = self.call(table, TABLE, "GetColumnAtIndex", &index).await?;
            (row >= 0 && column >= 0).then_some([row, column])
        };
        let found: Vec<_> = join_all((0..10).map(cell_at)).await.into_iter().flatten().collect();
        Some([found.iter().map(|it| it[0]).min()?, found.iter().map(|it| it[1]).min()?])
    }
}

/// The start of `range`, up to the last index that shows. A hidden row or column does not end it.
async fn run_of(range: Range<i32>, shows: impl AsyncFn(i32) -> bool) -> Range<i32> {
    let last = range.end.min(range.start.saturating_add(MOST_ON_SCREEN));
    let mut end = range.start;
    for from in (range.start..last).step_by(STRIDE as usize) {
        let showing = join_all((from..last.min(from.saturating_add(STRIDE))).map(|index| shows(index))).await;
        let Some(furthest) = showing.iter().rposition(|shows| *shows) else { break };
        end = from + furthest as i32 + 1;
    }
    range.start..end
}
