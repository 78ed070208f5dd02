//! The quads of a checkpoint, in every order.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Index, Order, Quad};
use crate::pages::{Array, ArrayPlace, ArrayWriter, PageFile, PageWriter};

/// Where the quads of one order lie.
#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct OrderPlace {
    quads: ArrayPlace,
    starts: ArrayPlace,
}

/// Quads in one order.
#[derive(Debug)]
pub(super) struct StoredOrder {
    pub quads: Array<4>,
    /// Where each id's range of the first column starts, and then where the last one ends.
    starts: Array<1>,
}

impl StoredOrder {
    /// The positions of the quads that agree with the pattern on the order's leading bound columns.
    pub fn range(&self, order: Order, pattern: &[Option<u32>; 4]) -> Range<usize> {
        let mut range = 0..self.quads.len;
        for (depth, column) in order.columns().into_iter().enumerate() {
            let Some(id) = pattern[column] else { break };
            if depth > 0 {
                range.start = self.quads.partition_point(range.clone(), |quad| quad[column] < id);
                range.end = self.quads.partition_point(range.clone(), |quad| quad[column] == id);
            } else if (id as usize) < self.starts.len - 1 {
                range = self.starts.get(id as usize)[0] as usize..self.starts.get(id as usize + 1)[0] as usize;
            } else {
                return 0..0;
            }
        }
        range
    }
}

impl Index {
    /// The index that [`Self::write`] wrote.
    pub fn stored(file: &Arc<PageFile>, orders: [OrderPlace; 5]) -> Self {
        let open = |place: OrderPlace| StoredOrder {
            quads: Array::new(file, place.quads),
            starts: Array::new(file, place.starts),
        };
        Self { stored: Some(Arc::new(orders.map(open))), ..Self::default() }
    }

    pub fn write(&self, writer: &mut PageWriter<'_>) -> io::Result<[OrderPlace; 5]> {
        let places = Order::ALL.iter().map(|&order| self.write_order(order, writer)).collect::<io::Result<Vec<_>>>()?;
        Ok(places.try_into().expect("one for each order"))
    }

    fn write_order(&self, order: Order, writer: &mut PageWriter<'_>) -> io::Result<OrderPlace> {
        let (mut quads, mut starts) = (ArrayWriter::new(writer), Vec::new());
        let first_column = order.columns()[0];
        self.stream(order, |stretch: &[Quad]| {
            for quad in stretch {
                // The quads are sorted by this column, so the list only grows.
                starts.resize(quad[first_column] as usize + 1, quads.len() as u32);
                quads.push(*quad)?;
            }
            Ok::<_, io::Error>(())
        })?;
        starts.push(quads.len() as u32);
        let quads = quads.finish()?;
        let mut array = ArrayWriter::new(writer);
        starts.into_iter().try_for_each(|start| array.push([start]))?;
        Ok(OrderPlace { quads, starts: array.finish()? })
    }

    #[cfg(test)]
    pub fn loaded_pages(&self) -> usize {
        let orders = self.stored.iter().flat_map(|orders| orders.iter());
        orders.map(|order| order.quads.pages.loaded() + order.starts.pages.loaded()).sum()
    }
}
