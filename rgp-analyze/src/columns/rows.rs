//! Tables with typed rows.

use std::marker::PhantomData;
use std::ops::Deref;

use arrow_array::{ArrayRef, RecordBatch};

use super::body::TableBody;
use super::{Cells, Column, Table};
use crate::error::{Error, ErrorKind};

/// The row of a table. Its fields are the table's columns. Only this crate implements it.
pub trait Row: Clone + Send + Sync + 'static {
    /// The table's name.
    const TABLE: &'static str;
    /// What the table holds.
    const ABOUT: &'static str;
    /// The columns, in order.
    const COLUMNS: &'static [Column];

    /// Where the table without rows is kept.
    #[doc(hidden)]
    fn empty() -> &'static std::sync::OnceLock<Table>;

    #[doc(hidden)]
    fn arrays(rows: impl Iterator<Item = Self>) -> Vec<ArrayRef>;

    /// `cells` has an entry for each of `COLUMNS`. The error is the name of a column that lacks its value.
    #[doc(hidden)]
    fn read(cells: &[Cells], row: usize) -> Result<Self, &'static str>;

    /// Whether the columns would give this very row back.
    #[doc(hidden)]
    fn is_kept_exactly(&self) -> bool;
}

/// Declares a table: its row type, and from that its columns with their types, units and descriptions.
macro_rules! table {
    (
        $(#[doc = $about:literal])+
        $row:ident in $table:literal {
            $($(#[doc = $doc:literal])+ $field:ident: $type:ty $([$unit:ident])?,)+
        }
    ) => {
        $(#[doc = $about])+
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $row {
            $($(#[doc = $doc])+ pub $field: $type,)+
        }

        impl $crate::columns::Row for $row {
            const TABLE: &'static str = $table;
            const ABOUT: &'static str = concat!($($about),+).trim_ascii();
            const COLUMNS: &'static [$crate::columns::Column] = &[$($crate::columns::Column::declared(
                stringify!($field),
                <$type as $crate::columns::Cell>::TYPE,
                [$(Some($crate::columns::Unit::$unit),)? None][0],
                concat!($($doc),+),
            )),+];

            fn empty() -> &'static std::sync::OnceLock<$crate::columns::Table> {
                static EMPTY: std::sync::OnceLock<$crate::columns::Table> = std::sync::OnceLock::new();
                &EMPTY
            }

            fn arrays(rows: impl Iterator<Item = Self>) -> Vec<arrow_array::ArrayRef> {
                use $crate::columns::Cell;
                let count = rows.size_hint().0;
                $(let mut $field = <$type>::builder(count);)+
                rows.for_each(|row| {
                    $(<$type as Cell>::push(&mut $field, Some(row.$field));)+
                });
                vec![$(<$type>::finish($field)),+]
            }

            fn read(cells: &[$crate::columns::Cells], row: usize) -> Result<Self, &'static str> {
                let mut cells = cells.iter();
                Ok(Self {
                    $($field: cells.next().and_then(|cells| $crate::columns::Cell::read(cells, row)).ok_or(stringify!($field))?,)+
                })
            }

            fn is_kept_exactly(&self) -> bool {
                $($crate::columns::Cell::is_kept_exactly(&self.$field))&&+
            }
        }
    };
}
pub(crate) use table;

/// A [`Table`] whose rows are `R`. It is stored by column; iterating makes the rows one at a time.
#[derive(Debug)]
pub struct Rows<R> {
    table: Table,
    row: PhantomData<fn() -> R>,
}

impl<R> Clone for Rows<R> {
    fn clone(&self) -> Self {
        Self { table: self.table.clone(), row: PhantomData }
    }
}

impl<R: Row> Rows<R> {
    /// For a table that was built from `R`.
    pub(crate) fn trusting(table: Table) -> Self {
        Self { table, row: PhantomData }
    }

    /// The rows, in order.
    pub fn iter(&self) -> RowIter<R> {
        self.clone().into_iter()
    }

    /// The first row.
    pub fn first(&self) -> Option<R> {
        match self.table.structs::<R>() {
            Some(rows) => rows.first().cloned(),
            None => Self::trusting(self.table.head(1)).into_iter().next(),
        }
    }

    /// All rows at once.
    pub fn to_vec(&self) -> Vec<R> {
        self.iter().collect()
    }

    /// The table without its row type.
    pub fn into_table(self) -> Table {
        self.table
    }
}

impl<R> Deref for Rows<R> {
    type Target = Table;

    fn deref(&self) -> &Table {
        &self.table
    }
}

impl<R: Row> FromIterator<R> for Rows<R> {
    fn from_iter<I: IntoIterator<Item = R>>(rows: I) -> Self {
        Self::trusting(Table::from_rows(rows))
    }
}

impl<R: Row> IntoIterator for Rows<R> {
    type Item = R;
    type IntoIter = RowIter<R>;

    fn into_iter(self) -> RowIter<R> {
        let left = self.table.len();
        let (ready, batches) = match self.table.structs::<R>() {
            Some(rows) => (rows.to_vec(), Vec::new()),
            None => (Vec::new(), self.table.batches().to_vec()),
        };
        RowIter { batches: batches.into_iter(), batch: None, ready: ready.into_iter(), left }
    }
}

impl<R: Row> IntoIterator for &Rows<R> {
    type Item = R;
    type IntoIter = RowIter<R>;

    fn into_iter(self) -> RowIter<R> {
        self.iter()
    }
}

/// The rows of a [`Rows`].
#[derive(Debug)]
pub struct RowIter<R> {
    batches: std::vec::IntoIter<RecordBatch>,
    /// What is left of the current batch.
    batch: Option<RecordBatch>,
    ready: std::vec::IntoIter<R>,
    left: usize,
}

/// Rows made at a time, so that the columns' types are looked up seldom.
const ROWS_AT_A_TIME: usize = 1 << 12;

impl<R: Row> Iterator for RowIter<R> {
    type Item = R;

    fn next(&mut self) -> Option<R> {
        while self.ready.len() == 0 {
            let batch = self.batch.take().or_else(|| self.batches.next())?;
            let count = batch.num_rows().min(ROWS_AT_A_TIME);
            let next_rows = batch.slice(0, count);
            let cells = cells_of::<R>(&next_rows);
            let mut rows = Vec::with_capacity(count);
            rows.extend((0..count).filter_map(|row| R::read(&cells, row).ok()));
            self.ready = rows.into_iter();
            self.batch = (count < batch.num_rows()).then(|| batch.slice(count, batch.num_rows() - count));
        }
        self.left -= 1;
        self.ready.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl<R: Row> ExactSizeIterator for RowIter<R> {}

fn cells_of<R: Row>(batch: &RecordBatch) -> Vec<Cells<'_>> {
    R::COLUMNS.iter().map(|column| Cells::new(batch.column_by_name(column.name()).map(AsRef::as_ref))).collect()
}

impl Table {
    pub(crate) fn from_rows<R: Row>(rows: impl IntoIterator<Item = R>) -> Self {
        let empty = R::empty().get_or_init(|| Self::from_arrays(R::TABLE, R::COLUMNS.into(), []));
        Self { body: TableBody::of_rows(&empty.schema, rows.into_iter()), ..empty.clone() }
    }

    /// The rows as they were made, if the table is so small that it still keeps them, and has all their columns.
    fn structs<R: Row>(&self) -> Option<&[R]> {
        self.body.rows().filter(|_| self.columns.len() == R::COLUMNS.len())
    }

    /// Gives the table a row type. Columns go by name; an optional one that the table lacks reads as `None`.
    ///
    /// ```
    /// use rgp_analyze::{Capture, Query, tables::Dispatch};
    ///
    /// let capture = Capture::open("../testdata/demo.rgp")?;
    /// let table = capture.table("dispatches", &Query::default().region("Frame/*"))?;
    /// assert!(table.rows::<Dispatch>()?.iter().all(|dispatch| dispatch.region.is_some()));
    /// # Ok::<(), rgp_analyze::Error>(())
    /// ```
    pub fn rows<R: Row>(self) -> Result<Rows<R>, Error> {
        if self.structs::<R>().is_some() {
            return Ok(Rows::trusting(self));
        }
        for batch in self.batches() {
            let cells = cells_of::<R>(batch);
            if let Some(column) = (0..batch.num_rows()).find_map(|row| R::read(&cells, row).err()) {
                let message = format!("it is not a whole `{}` table: the column `{column}` lacks values", R::TABLE);
                return Err(Error::new(ErrorKind::Usage, self.name(), message));
            }
        }
        Ok(Rows::trusting(self))
    }
}
