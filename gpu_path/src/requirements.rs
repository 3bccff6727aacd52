//! What a frame needs of a device beyond WebGPU's defaults. A device is opened with the defaults, and reopened when a
//! frame needs more.

use frame::Frame;

use crate::pool_layout::pool_bytes;

pub const RAY_QUERIES: wgpu::Features = wgpu::Features::EXPERIMENTAL_RAY_QUERY;
pub const COMPRESSION: wgpu::Features = wgpu::Features::TEXTURE_COMPRESSION_BC;

/// What a user's pass may need when it is handed to the driver.
const NATIVE: wgpu::Features =
    wgpu::Features::FLOAT32_FILTERABLE.union(wgpu::Features::FLOAT32_BLENDABLE).union(wgpu::Features::PRIMITIVE_INDEX);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DeviceRequirements {
    features: wgpu::Features,
    /// The size of the largest storage buffer.
    binding_bytes: u64,
}

impl Default for DeviceRequirements {
    fn default() -> Self {
        Self { features: wgpu::Features::empty(), binding_bytes: largest_binding(&wgpu::Limits::default()) }
    }
}

pub fn largest_binding(limits: &wgpu::Limits) -> u64 {
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
}

impl DeviceRequirements {
    /// These requirements, raised to what a frame needs as far as the adapter allows.
    pub fn raised_for(self, frame: &Frame, is_native: bool, adapter: &wgpu::Adapter) -> Self {
        let mut wanted = wgpu::Features::empty();
        wanted.set(NATIVE, is_native);
        wanted.set(RAY_QUERIES, frame.traced.is_some());
        wanted.set(COMPRESSION, frame.images.iter().any(|array| array.kind.compression.is_some()));
        let records = size_of_val(&frame.records[..]).max(size_of_val(&frame.draws[..]));
        let bytes = records.max(pool_bytes(4, &frame.rows)).max(pool_bytes(1, &frame.texels)) as u64;
        // Opening a device again costs all its pipelines, so a scene that grows gets room to double.
        let binding_bytes = match bytes > self.binding_bytes {
            true => (2 * bytes).min(largest_binding(&adapter.limits())),
            false => self.binding_bytes,
        };
        Self { features: self.features | (wanted & adapter.features()), binding_bytes }
    }

    pub fn descriptor(self, adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        let defaults = wgpu::Limits::default();
        let mut descriptor = wgpu::DeviceDescriptor {
            required_features: self.features,
            required_limits: wgpu::Limits {
                max_storage_buffer_binding_size: self.binding_bytes,
                max_buffer_size: defaults.max_buffer_size.max(self.binding_bytes),
                ..defaults
            },
            ..Default::default()
        };
        if self.features.contains(RAY_QUERIES) {
            descriptor.required_limits =
                descriptor.required_limits.using_acceleration_structure_values(adapter.limits());
            descriptor.experimental_features = consent();
        }
        descriptor
    }
}

#[allow(unsafe_code, reason = "wgpu has no other way to its ray queries")]
fn consent() -> wgpu::ExperimentalFeatures {
    // SAFETY: this only accepts that wgpu's own handling of them may have bugs. Their inputs are checked meshes.
    unsafe { wgpu::ExperimentalFeatures::enabled() }
}
