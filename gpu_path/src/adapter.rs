//! Finding the adapters, and choosing among them.

use std::fmt;
use std::sync::LazyLock;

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
    /// Whether any adapter of this machine suits.
    pub fn can_be_met(&self) -> bool {
        let choice = self.or_from_env();
        adapters().iter().any(|adapter| choice.suits(adapter))
    }

    /// Takes the name from `WGPU_ADAPTER_NAME` if it has none. Any adapter of that name will then do.
    pub(crate) fn or_from_env(&self) -> Self {
        match variable(NAME_VARIABLE).filter(|_| self.name.is_none()) {
            Some(name) => Self { hardware_only: false, name: Some(name) },
            None => self.clone(),
        }
    }

    pub(crate) fn suits(&self, adapter: &AdapterDescription) -> bool {
        let named = |name: &String| adapter.to_string().to_lowercase().contains(&name.to_lowercase());
        (adapter.hardware || !self.hardware_only) && self.name.as_ref().is_none_or(named)
    }

    /// The error for when none of these adapters suits.
    pub(crate) fn refusal(&self, adapters: &[AdapterDescription]) -> GpuError {
        let names = adapters.iter().map(|adapter| adapter.name.as_str()).collect::<Vec<_>>().join(", ");
        let cause = match &self.name {
            _ if adapters.is_empty() => {
                "no GPU adapter was found: there is no Vulkan, Metal or Direct3D 12 driver".into()
            }
            Some(name) => format!("no GPU adapter matches \"{name}\"; there are: {names}"),
            None => format!("no hardware GPU was found, only {names}"),
        };
        let setting = |name| variable(name).map(|value| format!(" (with {name}={value})"));
        GpuError::NoAdapter(
            cause + &String::from_iter([BACKEND_VARIABLE, NAME_VARIABLE].into_iter().filter_map(setting)),
        )
    }
}

const BACKEND_VARIABLE: &str = "WGPU_BACKEND";
const NAME_VARIABLE: &str = "WGPU_ADAPTER_NAME";

/// Reads an environment variable. An empty one counts as unset, since CI sets a missing value to that.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

pub(crate) fn describe(info: wgpu::AdapterInfo) -> AdapterDescription {
    AdapterDescription {
        api: info.backend.to_string(),
        driver: format!("{} {}", info.driver, info.driver_info).trim().into(),
        hardware: info.device_type != wgpu::DeviceType::Cpu,
        name: info.name,
    }
}

/// It follows wgpu's environment variables for backends, validation and shader compilers.
fn descriptor() -> wgpu::InstanceDescriptor {
    let plain = wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let backends =
        variable(BACKEND_VARIABLE).map_or(wgpu::Backends::PRIMARY, |list| wgpu::Backends::from_comma_list(&list));
    wgpu::InstanceDescriptor { backends, ..plain.with_env() }
}

/// wgpu prefers DXC, which is much the quicker, if it finds `dxcompiler.dll`. It then hides adapters that are too old for it.
fn with_fxc(mut descriptor: wgpu::InstanceDescriptor) -> wgpu::InstanceDescriptor {
    descriptor.backends &= wgpu::Backends::DX12;
    descriptor.backend_options.dx12.shader_compiler = wgpu::Dx12Compiler::Fxc.with_env();
    descriptor
}

/// The fastest kinds first, unless `WGPU_POWER_PREF` is `low`.
pub(crate) fn enumerate() -> Vec<wgpu::Adapter> {
    // These are never dropped: that unloads the driver, and NVIDIA's then crashes as a thread that has used it ends.
    static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| wgpu::Instance::new(descriptor()));
    static WITH_FXC: LazyLock<wgpu::Instance> = LazyLock::new(|| wgpu::Instance::new(with_fxc(descriptor())));
    let list = |instance: &wgpu::Instance| pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let mut adapters = list(&INSTANCE);
    if cfg!(windows) && adapters.iter().all(|adapter| adapter.get_info().backend != wgpu::Backend::Dx12) {
        adapters.extend(list(&WITH_FXC));
    }
    let saves_power = wgpu::PowerPreference::from_env() == Some(wgpu::PowerPreference::LowPower);
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        wgpu::DeviceType::IntegratedGpu if saves_power => 0,
        wgpu::DeviceType::DiscreteGpu => 1,
        wgpu::DeviceType::IntegratedGpu => 2,
        wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 3,
        wgpu::DeviceType::Cpu => 4,
    });
    adapters
}

/// Every adapter of this machine, in the order of preference.
pub fn adapters() -> Vec<AdapterDescription> {
    enumerate().iter().map(wgpu::Adapter::get_info).map(describe).collect()
}
