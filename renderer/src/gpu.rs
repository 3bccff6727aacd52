//! The GPU path, or its absence from a build without the `gpu` feature.

use serde::Serialize;

/// An adapter, as `info` lists it.
#[derive(Serialize)]
pub struct Adapter {
    pub name: String,
    pub api: String,
    pub driver: String,
    pub hardware: bool,
}

/// Why no GPU draws.
pub enum NoGpu {
    /// No adapter suits.
    Absent(String),
    /// One does, but it could not be opened, or failed later.
    Failed(String),
}

impl NoGpu {
    pub fn reason(&self) -> &str {
        let (Self::Absent(reason) | Self::Failed(reason)) = self;
        reason
    }
}

#[cfg(feature = "gpu")]
pub use implementation::convert;
pub use implementation::{Gpu, adapters, has_hardware};

#[cfg(feature = "gpu")]
mod implementation {
    use frame::{Canvas, Frame, Outputs, Pass, Samplers};
    use gpu_path::{AdapterChoice, Borrowed, GpuError, GpuRenderer};
    use lanes::conformance::{Operands, Operation, Tally};
    use lanes::number::{BufferHandle, Word};

    use super::{Adapter, NoGpu};
    use crate::Error;

    pub struct Gpu(pub Box<GpuRenderer>);

    pub fn convert(error: GpuError) -> Error {
        if matches!(error, GpuError::Stopped) {
            assets::job::checkpoint();
        }
        match error {
            GpuError::PastLimit { .. } | GpuError::CutShort => Error::Usage(error.to_string()),
            GpuError::Lost(_) => Error::DeviceLost(error.to_string()),
            _ => Error::Unavailable(error.to_string()),
        }
    }

    /// Whether [`Backend::Auto`](crate::Backend::Auto) would try any adapter.
    pub fn has_hardware() -> bool {
        AdapterChoice { hardware_only: true, name: None }.can_be_met()
    }

    impl Gpu {
        pub fn open(hardware_only: bool, name: Option<String>) -> Result<Self, NoGpu> {
            Self::from_opened(GpuRenderer::new(&AdapterChoice { hardware_only, name }))
        }

        pub fn open_at(index: usize) -> Result<Self, NoGpu> {
            Self::from_opened(GpuRenderer::at(index))
        }

        pub fn borrow(hardware_only: bool, name: Option<String>, lent: &Borrowed) -> Result<Self, NoGpu> {
            Self::from_opened(GpuRenderer::borrowing(&AdapterChoice { hardware_only, name }, lent))
        }

        fn from_opened(opened: Result<GpuRenderer, GpuError>) -> Result<Self, NoGpu> {
            match opened {
                Ok(renderer) => Ok(Self(Box::new(renderer))),
                Err(GpuError::NoAdapter(reason)) => Err(NoGpu::Absent(reason)),
                Err(error) => Err(NoGpu::Failed(error.to_string())),
            }
        }

        /// Why each adapter that it would have preferred could not be opened.
        pub fn passed_over(&self) -> Vec<String> {
            self.0.passed_over.clone()
        }

        pub fn describe(&self) -> String {
            self.0.adapter().to_string()
        }

        /// Whether it is a real GPU, whose memory is separate from the process's.
        pub fn is_hardware(&self) -> bool {
            self.0.adapter().hardware
        }

        pub fn samplers(&self) -> Samplers {
            self.0.samplers()
        }

        pub fn check(&self, operations: &[Operation], operands: Operands) -> Result<Vec<Tally>, Error> {
            self.0.check(operations, operands).map_err(convert)
        }

        pub fn render(&mut self, frame: &Frame, wanted: Outputs, canvas: &mut Canvas) -> Result<(), Error> {
            self.0.render(frame, wanted, canvas).map_err(convert)
        }

        /// Work that compiles a frame's pipelines, and does not hold the renderer.
        pub fn compilation(&mut self, frame: Frame) -> Result<impl FnOnce() + use<>, Error> {
            let compilation = self.0.compilation(&frame).map_err(convert)?;
            Ok(move || compilation.into_iter().for_each(|compilation| compilation.run(&frame)))
        }

        pub fn follow_with(&mut self, frame: &Frame, pass: &Pass, canvas: &mut Canvas) -> Result<(), Error> {
            self.0.follow_with(frame, pass, canvas).map_err(convert)
        }

        /// What the driver refuses is a fault of the scene, and no reason to give the device up.
        pub fn render_native(
            &mut self,
            frame: &Frame,
            pools: &[Vec<&[Word]>; 2],
        ) -> Result<Option<(BufferHandle, Vec<Word>)>, Error> {
            self.0.render_native(frame, pools).map_err(|error| {
                Error::Usage(format!("--native: {}", Vec::from_iter(error.to_string().split_whitespace()).join(" ")))
            })
        }
    }

    pub fn adapters() -> Vec<Adapter> {
        let listed = gpu_path::adapters().into_iter();
        listed
            .map(|found| Adapter { name: found.name, api: found.api, driver: found.driver, hardware: found.hardware })
            .collect()
    }
}

#[cfg(not(feature = "gpu"))]
mod implementation {
    use frame::{Canvas, Frame, Outputs, Pass, Samplers};
    use lanes::conformance::{Operands, Operation, Tally};
    use lanes::number::{BufferHandle, Word};

    use super::{Adapter, NoGpu};
    use crate::Error;

    pub enum Gpu {}

    pub fn has_hardware() -> bool {
        false
    }

    impl Gpu {
        pub fn open(_hardware_only: bool, _name: Option<String>) -> Result<Self, NoGpu> {
            Err(NoGpu::Absent("this build has no GPU path; it was built without the `gpu` feature".into()))
        }

        pub fn open_at(_index: usize) -> Result<Self, NoGpu> {
            Self::open(false, None)
        }

        pub fn passed_over(&self) -> Vec<String> {
            match *self {}
        }

        pub fn describe(&self) -> String {
            match *self {}
        }

        pub fn is_hardware(&self) -> bool {
            match *self {}
        }

        pub fn samplers(&self) -> Samplers {
            match *self {}
        }

        pub fn check(&self, _operations: &[Operation], _operands: Operands) -> Result<Vec<Tally>, Error> {
            match *self {}
        }

        pub fn render(&mut self, _frame: &Frame, _wanted: Outputs, _canvas: &mut Canvas) -> Result<(), Error> {
            match *self {}
        }

        pub fn compilation(&mut self, _frame: Frame) -> Result<fn(), Error> {
            match *self {}
        }

        pub fn follow_with(&mut self, _frame: &Frame, _pass: &Pass, _canvas: &mut Canvas) -> Result<(), Error> {
            match *self {}
        }

        pub fn render_native(
            &mut self,
            _frame: &Frame,
            _pools: &[Vec<&[Word]>; 2],
        ) -> Result<Option<(BufferHandle, Vec<Word>)>, Error> {
            match *self {}
        }
    }

    pub fn adapters() -> Vec<Adapter> {
        Vec::new()
    }
}
