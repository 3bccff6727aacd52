//! A place in an asset for what a later crate works out from it, such as a BVH or a prefiltered map.

use std::any::Any;
use std::sync::{Arc, OnceLock};

/// Holds one value, of the type that its one user knows. That value lives and dies with the asset.
#[derive(Debug, Default)]
pub struct Prepared(OnceLock<Arc<dyn Any + Send + Sync>>);

impl Prepared {
    /// No lock is held during `prepare`, which may run other work of the thread pool that waits for this very value.
    pub fn get_or_prepare<T: Any + Send + Sync>(&self, prepare: impl FnOnce() -> T) -> Arc<T> {
        let value = self.0.get().cloned().unwrap_or_else(|| Arc::new(prepare()));
        self.0.get_or_init(|| value).clone().downcast().expect("a place always holds one type")
    }
}
