//! Opening a device, and turning its failures into errors.

use std::sync::{Arc, OnceLock};

use assets::job;
use frame::Frame;
use lanes::wgsl::Arithmetic;
use parking_lot::Mutex;

use crate::GpuError;
use crate::adapter::{AdapterChoice, AdapterDescription, describe, enumerate};
use crate::requirements::{COMPRESSION, DeviceRequirements, RAY_QUERIES, largest_binding};

#[derive(Clone)]
pub struct Gpu {
    pub description: AdapterDescription,
    pub rasterizes_by_compute: bool,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// `None` if the device is borrowed.
    origin: Option<Origin>,
    /// The first error since the last check; wgpu would otherwise panic on it.
    failure: Arc<Mutex<Option<String>>>,
    /// Why the device was lost. Unlike `failure`, it is never cleared.
    loss: Arc<OnceLock<String>>,
}

/// What a device of our own was opened from.
#[derive(Clone)]
struct Origin {
    adapter: wgpu::Adapter,
    requirements: DeviceRequirements,
}

impl Gpu {
    /// Opens the best adapter that suits and works. Also returns why each better one could not be opened.
    pub fn open(choice: &AdapterChoice) -> Result<(Self, Vec<String>), GpuError> {
        let choice = choice.or_from_env();
        let adapters = enumerate();
        let descriptions = Vec::from_iter(adapters.iter().map(wgpu::Adapter::get_info).map(describe));
        let mut failures = Vec::new();
        for (adapter, _) in adapters.into_iter().zip(&descriptions).filter(|(_, described)| choice.suits(described)) {
            match Self::request(Origin { adapter, requirements: DeviceRequirements::default() }) {
                Ok(gpu) => return Ok((gpu, failures)),
                Err(error) => failures.push(error.to_string()),
            }
        }
        Err(if failures.is_empty() { choice.refusal(&descriptions) } else { GpuError::CannotOpen(failures.join("; ")) })
    }

    /// Opens the adapter with this index among [`adapters`](crate::adapters).
    pub fn open_at(index: usize) -> Result<Self, GpuError> {
        let adapter =
            enumerate().into_iter().nth(index).ok_or_else(|| GpuError::NoAdapter("the adapter has gone".into()))?;
        Self::request(Origin { adapter, requirements: DeviceRequirements::default() })
    }

    /// Wraps an application's device, and leaves its error handlers as they are.
    pub fn borrow(choice: &AdapterChoice, device: wgpu::Device, queue: wgpu::Queue) -> Result<Self, GpuError> {
        let gpu = Self::around(device, queue, None);
        if choice.suits(&gpu.description) { Ok(gpu) } else { Err(choice.refusal(&[gpu.description])) }
    }

    /// Opens a new device on the same adapter, if the frame needs features or limits that only a new one can have.
    pub fn reopened_for(&self, frame: &Frame, is_native: bool) -> Result<Option<Self>, GpuError> {
        let Some(Origin { adapter, requirements }) = &self.origin else { return Ok(None) };
        let raised = requirements.raised_for(frame, is_native, adapter);
        (raised != *requirements)
            .then(|| Self::request(Origin { adapter: adapter.clone(), requirements: raised }))
            .transpose()
    }

    fn request(origin: Origin) -> Result<Self, GpuError> {
        let request = origin.adapter.request_device(&origin.requirements.descriptor(&origin.adapter));
        let (device, queue) = pollster::block_on(request).map_err(|error| {
            GpuError::CannotOpen(format!("{} cannot be opened: {error}", describe(origin.adapter.get_info())))
        })?;
        let gpu = Self::around(device, queue, Some(origin));
        let failure = gpu.failure.clone();
        gpu.device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            failure.lock().get_or_insert(error.to_string());
        }));
        let loss = gpu.loss.clone();
        gpu.device.set_device_lost_callback(move |_, message| _ = loss.set(message));
        Ok(gpu)
    }

    fn around(device: wgpu::Device, queue: wgpu::Queue, origin: Option<Origin>) -> Self {
        let description = describe(device.adapter_info());
        Self {
            rasterizes_by_compute: rasterizes_by_compute(&description),
            description,
            device,
            queue,
            origin,
            failure: Arc::default(),
            loss: Arc::default(),
        }
    }

    pub fn is_borrowed(&self) -> bool {
        self.origin.is_none()
    }

    pub fn has_ray_queries(&self) -> bool {
        self.device.features().contains(RAY_QUERIES)
    }

    /// Whether it reads BCn textures, or would once it is opened again.
    pub fn offers_compression(&self) -> bool {
        self.origin.as_ref().map_or_else(|| self.device.features(), |own| own.adapter.features()).contains(COMPRESSION)
    }

    /// The cheapest arithmetic that is exact on it. A software driver divides with the CPU's own instructions. Mesa
    /// regroups chains of `fma`, and only NVIDIA's Vulkan driver is known not to.
    pub fn exact_arithmetic(&self) -> Arithmetic {
        match &self.description {
            AdapterDescription { hardware: false, .. } => Arithmetic::Pinned,
            AdapterDescription { api, driver, .. } if api == "vulkan" && driver.starts_with("NVIDIA") => {
                Arithmetic::Fused
            }
            _ => Arithmetic::Mended,
        }
    }

    pub fn largest_binding(&self) -> u64 {
        largest_binding(&self.device.limits())
    }

    /// Replaces the pending wgpu error with a more specific cause.
    pub fn fail(&self, cause: String) {
        *self.failure.lock() = Some(cause);
    }

    pub fn check(&self) -> Result<(), GpuError> {
        let failure = self.failure.lock().take();
        let loss = self.loss.get().map(|cause| GpuError::Lost(Some(cause.clone())));
        loss.or(failure.map(GpuError::Device)).or(job::must_stop().then_some(GpuError::Stopped)).map_or(Ok(()), Err)
    }

    /// A new buffer of zeros.
    pub fn buffer(&self, label: Option<&str>, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false })
    }

    /// Waits for all submitted work, and hands `receive` the bytes of a buffer that can be mapped.
    pub fn read<T>(&self, staging: &wgpu::Buffer, receive: impl FnOnce(&[u8]) -> T) -> Result<T, GpuError> {
        self.check()?;
        staging.map_async(wgpu::MapMode::Read, .., |_| {});
        self.wait()?;
        let result = receive(&staging.get_mapped_range(..).map_err(|error| GpuError::Device(error.to_string()))?);
        staging.unmap();
        Ok(result)
    }

    /// Waits for all submitted work.
    pub fn wait(&self) -> Result<(), GpuError> {
        loop {
            self.check()?;
            let wait = wgpu::PollType::Wait { submission_index: None, timeout: Some(job::PATIENCE) };
            // wgpu's `poll` panics if it is the call that finds the device lost, and nothing else waits.
            let polled = assets::error::catch_panic(|| self.device.poll(wait));
            self.check()?;
            match polled.ok_or(GpuError::Lost(None))? {
                Err(wgpu::PollError::Timeout) => {}
                polled => return polled.map(drop).map_err(|error| GpuError::Device(error.to_string())),
            }
        }
    }
}

/// Runs `work` in wgpu error scopes, so that errors are returned and do not reach the handler of the device's owner.
pub fn scoped<T>(device: &wgpu::Device, work: impl FnOnce() -> Result<T, GpuError>) -> Result<T, GpuError> {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    let scopes = [Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter));
    let result = work();
    let is_lost = is_lost(device);
    let errors = Vec::from_iter(scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())));
    if is_lost && !matches!(result, Err(GpuError::Lost(_))) {
        return Err(GpuError::Lost(None));
    }
    errors.first().map_or(result, |error| Err(GpuError::Device(error.to_string())))
}

/// wgpu tells only the device's owner of its loss. To anyone else, all that is made on it is silently invalid.
fn is_lost(device: &wgpu::Device) -> bool {
    let usage = wgpu::BufferUsages::MAP_WRITE;
    let probe = wgpu::BufferDescriptor { label: None, size: 4, usage, mapped_at_creation: true };
    device.create_buffer(&probe).get_mapped_range_mut(..).is_err()
}

/// Data-centre GPUs give graphics only a few of their cores, and rasterize several times faster in a compute pass.
/// Both ways give the same picture.
fn rasterizes_by_compute(adapter: &AdapterDescription) -> bool {
    const FEW_GRAPHICS_CORES: [&str; 4] = ["H100", "H200", "H800", "B200"];
    std::env::var("DIPTYCH_RASTERIZER")
        .map_or_else(|_| FEW_GRAPHICS_CORES.iter().any(|model| adapter.name.contains(model)), |way| way == "compute")
}
