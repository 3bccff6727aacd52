//! The frames of an animated PNG or WebP, each as it is shown, however it is stored.

use image::AnimationDecoder;
use image::metadata::LoopCount;

use super::{Contents, Plane, Texels, check_total};
use crate::error::Fault;
use crate::image::Depth;

/// What frame 0 is to the file's main picture.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FirstFrame {
    Same,
    /// The main picture is only for programs that cannot animate.
    Separate,
}

impl Contents {
    pub(super) fn add_frames<'a>(
        &mut self,
        file: &[u8],
        decoder: impl AnimationDecoder<'a>,
        first: FirstFrame,
    ) -> Result<(), Fault> {
        if let LoopCount::Finite(plays) = decoder.loop_count() {
            self.tags.set("number of plays", plays);
        }
        let size = self.planes[0].size;
        for (index, frame) in decoder.into_frames().enumerate() {
            let count = index as u64 + 1;
            check_total(file, count, count * 4 * u64::from(size[0]) * u64::from(size[1]))?;
            let name = format!("frame {index}");
            let frame = frame.map_err(|error| Fault::damaged("an animation", error).within(&name))?;
            self.tags.set(format!("{name}, duration"), format_args!("{:?}", std::time::Duration::from(frame.delay())));
            if index > 0 || first == FirstFrame::Separate {
                let texels = Texels::Rgba(Depth::Bytes, bytemuck::pod_collect_to_vec(frame.buffer()));
                self.planes.push(Plane { name, size, texels });
            }
        }
        Ok(())
    }
}
