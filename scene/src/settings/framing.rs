//! Where a camera was fitted to a scene, which a golden keeps.

use serde::{Deserialize, Serialize};

/// Where a camera was put to frame a scene.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Framing {
    /// Where it stands.
    pub position: [f64; 3],
    /// What it looks at.
    pub target: [f64; 3],
}
