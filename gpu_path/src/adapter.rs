//! Finding an adapter, and opening its device.

use std::fmt;
use std::sync::{Arc, LazyLock, Mutex};

use crate::GpuError;

/// Which adapters will do.
#[derive(Clone, Debug, Default)]
pub struct AdapterChoice {
    /// Refuses software drivers, which are slower than the CPU path.
    pub hardware_only: bool,
    /// Part of the adapter's name or of its driver's, in any letter case.
    pub name: Option<String>,
}

/// An adapter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AdapterDescription {
    /// Its name.
    pub name: String,
    /// Its graphics API.
    pub api: String,
    /// Its driver and that driver's version.
    pub driver: String,
    /// Whether it is a real GPU.
    pub hardware: bool,
}

impl fmt::Display for AdapterDescription {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({}, {})", self.name, self.api, self.driver)
    }
}

impl AdapterChoice {
    fn suits(&self, adapter: &AdapterDescription) -> bool {
        let named = |name: &String| adapter.to_string().to_lowercase().contains(&name.to_lowercase());
        (adapter.hardware || !self.hardware_only) && self.name.as_ref().is_none_or(named)
    }

    /// The index of the first adapter that suits.
    fn among(&self, adapters: &[AdapterDescription]) -> Result<usize, GpuError> {
        adapters.iter().position(|adapter| self.suits(adapter)).ok_or_else(|| {
            let names = adapters.iter().map(|adapter| adapter.name.as_str()).collect::<Vec<_>>().join(", ");
            GpuError::Unavailable(match &self.name {
                _ if adapters.is_empty() => {
                    "no GPU adapter was found: there is no Vulkan, Metal or Direct3D 12 driver".into()
                }
                Some(name) => format!("no GPU adapter matches \"{name}\"; there are: {names}"),
                None => format!("no hardware GPU was found, only {names}"),
            })
        })
    }
}

fn describe(info: wgpu::AdapterInfo) -> AdapterDescription {
    AdapterDescription {
        api: info.backend.to_string(),
        driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
        hardware: info.device_type != wgpu::DeviceType::Cpu,
        name: info.name,
    }
}

/// The fastest kinds first.
fn enumerate() -> Vec<wgpu::Adapter> {
    const BACKENDS: wgpu::Backends = wgpu::Backends::PRIMARY;
    // It is never dropped: that unloads the driver, and NVIDIA's then crashes as a thread that has used it ends.
    static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
        wgpu::Instance::new(wgpu::InstanceDescriptor {
            backends: BACKENDS,
            flags: wgpu::InstanceFlags::empty(),
            ..wgpu::InstanceDescriptor::new_without_display_handle()
        })
    });
    let mut adapters = pollster::block_on(INSTANCE.enumerate_adapters(BACKENDS));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        wgpu::DeviceType::DiscreteGpu => 0,
        wgpu::DeviceType::IntegratedGpu => 1,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 2,
        wgpu::DeviceType::Cpu => 3,
    });
    adapters
}

/// Every adapter of this machine, in the order of preference.
pub fn adapters() -> Vec<AdapterDescription> {
    enumerate().iter().map(wgpu::Adapter::get_info).map(describe).collect()
}

const RAY_QUERIES: wgpu::Features = wgpu::Features::EXPERIMENTAL_RAY_QUERY;

#[allow(unsafe_code, reason = "wgpu has no other way to its ray queries")]
fn consent() -> wgpu::ExperimentalFeatures {
    // SAFETY: this only accepts that wgpu's own handling of them may have bugs. Their inputs are checked meshes.
    unsafe { wgpu::ExperimentalFeatures::enabled() }
}

pub struct Gpu {
    pub description: AdapterDescription,
    pub rasterizes_by_compute: bool,
    /// `None` if the device is borrowed.
    adapter: Option<wgpu::Adapter>,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// The first error since the last check; wgpu would otherwise panic on it.
    failure: Arc<Mutex<Option<String>>>,
}

impl Gpu {
    pub fn open(choice: &AdapterChoice) -> Result<Self, GpuError> {
        let mut adapters = enumerate();
        let index = choice.among(&Vec::from_iter(adapters.iter().map(wgpu::Adapter::get_info).map(describe)))?;
        Self::request(adapters.swap_remove(index), wgpu::Features::empty())
    }

    /// It leaves the device's handlers as they are.
    pub fn borrow(choice: &AdapterChoice, device: wgpu::Device, queue: wgpu::Queue) -> Result<Self, GpuError> {
        let gpu = Self::around(None, device, queue);
        choice.among(std::slice::from_ref(&gpu.description)).map(|_| gpu)
    }

    fn around(adapter: Option<wgpu::Adapter>, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let (description, failure) = (describe(device.adapter_info()), Arc::default());
        Self {
            rasterizes_by_compute: rasterizes_by_compute(&description),
            description,
            adapter,
            device,
            queue,
            failure,
        }
    }

    pub fn is_borrowed(&self) -> bool {
        self.adapter.is_none()
    }

    pub fn has_ray_queries(&self) -> bool {
        self.device.features().contains(RAY_QUERIES)
    }

    /// Another device with ray queries, if this one lacks them and its adapter does not. They are experimental in
    /// wgpu, so no device has them until a scene asks.
    pub fn with_ray_queries(&self) -> Result<Option<Self>, GpuError> {
        let adapter =
            self.adapter.as_ref().filter(|own| !self.has_ray_queries() && own.features().contains(RAY_QUERIES));
        adapter.map(|adapter| Self::request(adapter.clone(), RAY_QUERIES)).transpose()
    }

    fn request(adapter: wgpu::Adapter, required_features: wgpu::Features) -> Result<Self, GpuError> {
        let (description, most) = (describe(adapter.get_info()), adapter.limits());
        let required_features = required_features | adapter.features() & wgpu::Features::TEXTURE_COMPRESSION_BC;
        let mut required_limits = wgpu::Limits {
            max_storage_buffer_binding_size: most.max_storage_buffer_binding_size,
            max_buffer_size: most.max_buffer_size,
            ..wgpu::Limits::default()
        };
        let mut experimental_features = wgpu::ExperimentalFeatures::disabled();
        if required_features.contains(RAY_QUERIES) {
            (required_limits, experimental_features) =
                (required_limits.using_acceleration_structure_values(most), consent());
        }
        let descriptor =
            wgpu::DeviceDescriptor { required_features, required_limits, experimental_features, ..Default::default() };
        let request = adapter.request_device(&descriptor);
        let (device, queue) = pollster::block_on(request)
            .map_err(|error| GpuError::Unavailable(format!("{description} cannot be opened: {error}")))?;
        let gpu = Self::around(Some(adapter), device, queue);
        let report = |failure: Arc<Mutex<Option<String>>>| {
            move |message: String| drop(failure.lock().map(|mut first| _ = first.get_or_insert(message)))
        };
        let (on_error, on_loss) = (report(gpu.failure.clone()), report(gpu.failure.clone()));
        gpu.device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| on_error(error.to_string())));
        gpu.device.set_device_lost_callback(move |_, message| on_loss(format!("the device was lost: {message}")));
        Ok(gpu)
    }

    pub fn largest_binding(&self) -> u64 {
        let limits = self.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
    }

    /// Reports a cause that says more than the error which wgpu raised for it.
    pub fn fail(&self, cause: String) {
        _ = self.failure.lock().map(|mut failure| *failure = Some(cause));
    }

    pub fn check(&self) -> Result<(), GpuError> {
        self.failure
            .lock()
            .ok()
            .and_then(|mut failure| failure.take())
            .map_or(Ok(()), |message| Err(GpuError::Device(message)))
    }

    /// Waits for all submitted work.
    pub fn wait(&self) -> Result<(), GpuError> {
        self.check()?;
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(|error| GpuError::Device(error.to_string()))?;
        self.check()
    }
}

/// Runs some work, and fails if wgpu raises an error meanwhile. That keeps it from the handler of a device's owner.
pub fn scoped<T>(device: &wgpu::Device, work: impl FnOnce() -> Result<T, GpuError>) -> Result<T, GpuError> {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    let scopes = [Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter));
    let result = work();
    let errors = Vec::from_iter(scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())));
    errors.first().map_or(result, |error| Err(GpuError::Device(error.to_string())))
}

/// Data-centre GPUs give graphics only a few of their cores, and rasterize several times faster in a compute pass.
/// Both ways give the same picture.
fn rasterizes_by_compute(adapter: &AdapterDescription) -> bool {
    const FEW_GRAPHICS_CORES: [&str; 4] = ["H100", "H200", "H800", "B200"];
    std::env::var("DIPTYCH_RASTERIZER")
        .map_or_else(|_| FEW_GRAPHICS_CORES.iter().any(|model| adapter.name.contains(model)), |way| way == "compute")
}
