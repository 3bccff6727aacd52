//! The files of `render --aov`.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use frame::Aovs;
use golden::{ExrSamples, encode_exr_channels};

use crate::Scene;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Aov {
    /// Metres along the view axis, in the channel Z
    Depth,
    /// Unit normals in the world, in the channels R, G and B
    Normal,
    /// Whole numbers in the channel id, with a table of them in OUT.id.json
    Id,
}

/// One file beside the picture.
#[derive(Clone, Copy)]
pub enum AovFile {
    Image(Aov),
    IdTable,
}

impl AovFile {
    pub fn all(wanted: &[Aov]) -> Vec<Self> {
        let images = BTreeSet::from_iter(wanted).into_iter().map(|&aov| Self::Image(aov));
        images.chain(wanted.contains(&Aov::Id).then_some(Self::IdTable)).collect()
    }

    pub fn beside(self, picture: &Path) -> PathBuf {
        picture.with_extension(match self {
            Self::Image(Aov::Depth) => "depth.exr",
            Self::Image(Aov::Normal) => "normal.exr",
            Self::Image(Aov::Id) => "id.exr",
            Self::IdTable => "id.json",
        })
    }

    pub fn encode(self, scene: &Scene, aovs: &Aovs) -> io::Result<Vec<u8>> {
        let size = scene.size();
        match self {
            Self::Image(Aov::Depth) => encode_exr_channels(size, [("Z", ExrSamples::F32(aovs.depths.clone()))]),
            Self::Image(Aov::Normal) => {
                let along = |axis: usize| ExrSamples::F32(aovs.normals.iter().map(|normal| normal[axis]).collect());
                encode_exr_channels(size, ["R", "G", "B"].into_iter().zip((0..3).map(along)))
            }
            Self::Image(Aov::Id) => encode_exr_channels(size, [("id", ExrSamples::U32(aovs.ids.clone()))]),
            Self::IdTable => Ok(serde_json::to_vec_pretty(&id_table(scene, &aovs.ids))?),
        }
    }
}

/// A row for each id that shows.
fn id_table(scene: &Scene, ids: &[u32]) -> serde_json::Value {
    let shown = BTreeSet::from_iter(ids.chunk_by(u32::eq).map(|run| run[0]));
    let row = |id: u32| {
        let found = scene.identify(id)?;
        Some(serde_json::json!({
            "id": id, "object": found.handle.index(), "object_name": found.object_name, "copy": found.copy,
            "node": found.node, "node_name": found.node_name, "material": found.material, "material_name": found.material_name,
        }))
    };
    shown.into_iter().filter_map(row).collect()
}
