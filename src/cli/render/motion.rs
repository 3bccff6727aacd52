//! The frames of a turntable and of an animation.

use assets::bounds::Bounds;
use glam::{DVec3, Mat4};
use scene::camera::DEFAULT_AZIMUTH;
use scene::settings::Exposure;

use crate::{CameraMatrices, Error, Library, Override, Renderer, Scene};

const FRAMES_PER_SECOND: f64 = 25.0;
const TURN_SECONDS: f64 = 3.0;
const MOST_FRAMES: u32 = 100_000;

#[derive(clap::Args)]
#[command(next_help_heading = "Frames")]
#[command(group(clap::ArgGroup::new("motion").multiple(true)))]
pub struct MotionFlags {
    /// Go once round the scene. OUT is an animated .png, or has ### for the frames' numbers
    #[arg(long, group = "motion")]
    turntable: bool,
    /// Play the animations once, to the same kinds of OUT
    #[arg(long, group = "motion")]
    animate: bool,
    /// How long that takes [default: the longest animation, or else 3]
    #[arg(long, requires = "motion", value_parser = parse_seconds)]
    seconds: Option<f64>,
    /// How many frames it has [default: 25 for each second]
    #[arg(long, value_name = "N", requires = "motion", value_parser = clap::value_parser!(u32).range(1..=i64::from(MOST_FRAMES)))]
    frames: Option<u32>,
}

fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.001..=3600.0).contains(seconds)).ok_or("expected a number from 0.001 to 3600")
}

impl MotionFlags {
    /// The frames and the seconds; `None` for a still.
    pub fn length(&self, scene: &Scene) -> Result<Option<(u32, f64)>, Error> {
        if !self.turntable && !self.animate {
            return Ok(None);
        }
        let own = if self.animate { scene.animation_length()? } else { TURN_SECONDS };
        let still =
            || Error::Usage(format!("{}: it has no animation; for one in a shader, give --seconds", scene.id()));
        let seconds = self.seconds.or(Some(own).filter(|&length| length > 0.0)).ok_or_else(still)?;
        let frames = self.frames.unwrap_or(((seconds * FRAMES_PER_SECOND).round() as u32).clamp(1, MOST_FRAMES));
        Ok(Some((frames, seconds)))
    }
}

/// How a scene moves from frame to frame. The frame after the last would be the first again.
pub struct Motion {
    pub frames: u32,
    pub seconds: f64,
    /// `image.time` in the first frame, if that runs.
    start: Option<f64>,
    /// The first frame's camera, and the point that it circles.
    orbit: Option<(CameraMatrices, DVec3)>,
}

impl Motion {
    /// `None` for a still. It leaves the scene with a camera and an exposure that hold for all frames.
    pub fn of(
        flags: &MotionFlags,
        scene: &mut Scene,
        library: &Library,
        renderer: &mut Renderer,
    ) -> Result<Option<Self>, Error> {
        let Some((frames, seconds)) = flags.length(scene)? else { return Ok(None) };
        let mut motion =
            Self { frames, seconds, start: flags.animate.then_some(scene.settings.image.time), orbit: None };
        if scene.framing().is_some() {
            motion.fit(flags.turntable, scene, library)?;
        }
        if scene.settings.image.exposure == Exposure::Auto {
            let stops = renderer.meter(scene)?;
            scene.set(library, &[Override::new("image.exposure", stops)])?;
        }
        motion.orbit = flags.turntable.then(|| (scene.camera(), scene.viewpoint().target));
        Ok(Some(motion))
    }

    /// Stands where the fitted camera would see all of every frame.
    fn fit(&self, turns: bool, scene: &mut Scene, library: &Library) -> Result<(), Error> {
        let mut bounds = Bounds::EMPTY;
        for frame in 0..self.frames {
            self.pose(frame, scene, library)?;
            bounds = bounds.union(scene.contents.bounds());
        }
        let target =
            scene.settings.camera.target.unwrap_or(if bounds.is_empty() { DVec3::ZERO } else { bounds.centre() });
        let azimuth = scene.settings.camera.azimuth.unwrap_or(DEFAULT_AZIMUTH);
        let forward = scene.camera.forward;
        let mut distance: f64 = 0.0;
        for frame in 0..self.frames {
            self.pose(frame, scene, library)?;
            let turned = (azimuth + if turns { 360.0 * self.share(frame) } else { 0.0 }) % 360.0;
            scene.set(library, &[Override::new("camera.target", target), Override::new("camera.azimuth", turned)])?;
            distance = distance.max(scene.camera.position.distance(target));
        }
        Ok(scene.set(library, &[Override::new("camera.position", target - forward * distance)])?)
    }

    fn share(&self, frame: u32) -> f64 {
        f64::from(frame) / f64::from(self.frames)
    }

    fn pose(&self, frame: u32, scene: &mut Scene, library: &Library) -> Result<(), Error> {
        let Some(start) = self.start else { return Ok(()) };
        // At exactly 0 no animation plays, and the model is at rest.
        let time = Some(start + self.seconds * self.share(frame)).filter(|&time| time != 0.0).unwrap_or(1e-9);
        Ok(scene.set(library, &[Override::new("image.time", time)])?)
    }

    /// Puts the scene as it is in a frame.
    pub fn show(&self, frame: u32, scene: &mut Scene, library: &Library) -> Result<(), Error> {
        self.pose(frame, scene, library)?;
        let Some((camera, centre)) = self.orbit else { return Ok(()) };
        let (sine, cosine) = libm::sincos(std::f64::consts::TAU * self.share(frame));
        let back = glam::DMat3::from_cols(DVec3::new(cosine, 0.0, sine), DVec3::Y, DVec3::new(-sine, 0.0, cosine));
        let turn = glam::DAffine3::from_mat3_translation(back, centre - back * centre);
        let view: Mat4 = (camera.view.as_dmat4() * glam::DMat4::from(turn)).as_mat4();
        Ok(scene.set_camera(CameraMatrices { view, ..camera })?)
    }
}
