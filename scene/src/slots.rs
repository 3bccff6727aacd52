//! A slot list: items keep their index while others are added and removed, and freed indices are reused.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::{Index, IndexMut};

/// A list with holes. The lowest hole is filled first.
#[derive(Clone, Debug)]
pub struct Slots<T> {
    items: Vec<Option<T>>,
    vacant: BinaryHeap<Reverse<usize>>,
}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self { items: Vec::new(), vacant: BinaryHeap::new() }
    }
}

impl<T> Slots<T> {
    pub fn insert(&mut self, item: T) -> usize {
        let index = self.vacant.pop().map_or(self.items.len(), |Reverse(index)| index);
        self.items.resize_with(self.items.len().max(index + 1), || None);
        self.items[index] = Some(item);
        index
    }

    /// Puts items in place of those at `indices`, and adds or removes any that there are more or fewer of.
    pub fn assign(&mut self, indices: &mut Vec<usize>, items: impl ExactSizeIterator<Item = T>) {
        indices.drain(items.len().min(indices.len())..).for_each(|index| drop(self.remove(index)));
        indices.reserve_exact(items.len() - indices.len());
        for (place, item) in items.enumerate() {
            match indices.get(place) {
                Some(&index) => self[index] = item,
                None => indices.push(self.insert(item)),
            }
        }
    }

    pub fn remove(&mut self, index: usize) -> T {
        self.vacant.push(Reverse(index));
        self.items[index].take().expect("only a slot in use is emptied")
    }

    /// How many are in use.
    pub fn count(&self) -> usize {
        self.items.len() - self.vacant.len()
    }

    /// Every slot, in use or not.
    pub fn all(&self) -> &[Option<T>] {
        &self.items
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.items.iter().enumerate().filter_map(|(index, item)| Some((index, item.as_ref()?)))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        self.items.iter_mut().enumerate().filter_map(|(index, item)| Some((index, item.as_mut()?)))
    }
}

impl<T> Index<usize> for Slots<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        self.items[index].as_ref().expect("nothing refers to a vacant slot")
    }
}

impl<T> IndexMut<usize> for Slots<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.items[index].as_mut().expect("nothing refers to a vacant slot")
    }
}
