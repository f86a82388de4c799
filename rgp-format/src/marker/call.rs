//! The API calls that event markers name.

use std::borrow::Cow;

use crate::container::Api;

const TRACE_RAYS: u32 = 30;
const TRACE_RAYS_INDIRECT: u32 = 31;
/// A flag beside a Vulkan call, which says how its ray tracing shaders were compiled.
const SEPARATE_RAY_FUNCTIONS: u32 = 1 << 23;

/// The type of an event marker. Its meaning depends on the API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call(pub u32);

/// What a call asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallKind {
    /// A draw with the bound graphics pipeline.
    Draw,
    /// A draw with mesh shaders, which has no vertex count.
    Mesh,
    /// A dispatch with the bound compute pipeline.
    Dispatch,
    /// A copy, clear or the like, which the driver does with shaders of its own, as a draw or as a dispatch.
    Internal,
    /// The API's numbers are not public, or this one is not.
    Unknown,
}

impl Call {
    /// `vkCmdDraw`. RADV also gives it to calls that it has no type for, until the command buffer has had one with a type.
    pub const VULKAN_DRAW: Self = Self(0);
    /// The driver's own work. RADV also gives it to multi-draws and `vkCmdDispatchBase`, which it has no type for.
    pub const NO_TYPE: Self = Self(26);

    /// Whether a Vulkan barrier's own work can have this type: that of its call, or none.
    pub const fn can_serve_vulkan_barrier(self) -> bool {
        matches!(self, Self(19 | 20) | Self::NO_TYPE)
    }

    /// The call's name, or its number where no name is public, as under DirectX.
    pub fn name(self, api: Option<Api>) -> Cow<'static, str> {
        self.describe(api).map_or_else(|| format!("call {}", self.0).into(), |(name, _)| name.into())
    }

    /// What the call asks for.
    pub fn kind(self, api: Option<Api>) -> CallKind {
        self.describe(api).map_or(CallKind::Unknown, |(_, kind)| kind)
    }

    /// Whether it is `vkCmdTraceRaysKHR`, direct or indirect.
    pub fn traces_rays(self, api: Option<Api>) -> bool {
        api == Some(Api::Vulkan) && matches!(self.0 & !SEPARATE_RAY_FUNCTIONS, TRACE_RAYS | TRACE_RAYS_INDIRECT)
    }

    fn describe(self, api: Option<Api>) -> Option<(&'static str, CallKind)> {
        match api? {
            Api::Vulkan => vulkan(self.0 & !SEPARATE_RAY_FUNCTIONS),
            Api::OpenCl | Api::Hip => compute(self.0),
            _ => None,
        }
    }
}

fn vulkan(call: u32) -> Option<(&'static str, CallKind)> {
    use CallKind::*;
    Some(match call {
        0 => ("vkCmdDraw", Draw),
        1 => ("vkCmdDrawIndexed", Draw),
        2 => ("vkCmdDrawIndirect", Draw),
        3 => ("vkCmdDrawIndexedIndirect", Draw),
        4 => ("vkCmdDrawIndirectCountAMD", Draw),
        5 => ("vkCmdDrawIndexedIndirectCountAMD", Draw),
        6 => ("vkCmdDispatch", Dispatch),
        7 => ("vkCmdDispatchIndirect", Dispatch),
        8 => ("vkCmdCopyBuffer", Internal),
        9 => ("vkCmdCopyImage", Internal),
        10 => ("vkCmdBlitImage", Internal),
        11 => ("vkCmdCopyBufferToImage", Internal),
        12 => ("vkCmdCopyImageToBuffer", Internal),
        13 => ("vkCmdUpdateBuffer", Internal),
        14 => ("vkCmdFillBuffer", Internal),
        15 => ("vkCmdClearColorImage", Internal),
        16 => ("vkCmdClearDepthStencilImage", Internal),
        17 => ("vkCmdClearAttachments", Internal),
        18 => ("vkCmdResolveImage", Internal),
        19 => ("vkCmdWaitEvents", Internal),
        20 => ("vkCmdPipelineBarrier", Internal),
        21 => ("vkCmdResetQueryPool", Internal),
        22 => ("vkCmdCopyQueryPoolResults", Internal),
        23 => ("render pass colour clear", Internal),
        24 => ("render pass depth clear", Internal),
        25 => ("render pass resolve", Internal),
        26 => ("driver's own work", Internal),
        27 | 44 => ("vkCmdDrawIndirectCount", Draw),
        28 | 45 => ("vkCmdDrawIndexedIndirectCount", Draw),
        TRACE_RAYS => ("vkCmdTraceRaysKHR", Dispatch),
        TRACE_RAYS_INDIRECT => ("vkCmdTraceRaysIndirectKHR", Dispatch),
        32 => ("vkCmdBuildAccelerationStructuresKHR", Internal),
        33 => ("vkCmdBuildAccelerationStructuresIndirectKHR", Internal),
        34 => ("vkCmdCopyAccelerationStructureKHR", Internal),
        35 => ("vkCmdCopyAccelerationStructureToMemoryKHR", Internal),
        36 => ("vkCmdCopyMemoryToAccelerationStructureKHR", Internal),
        41 => ("vkCmdDrawMeshTasksEXT", Mesh),
        42 => ("vkCmdDrawMeshTasksIndirectCountEXT", Mesh),
        43 => ("vkCmdDrawMeshTasksIndirectEXT", Mesh),
        46 => ("developer mode overlay", Internal),
        _ => return None,
    })
}

fn compute(call: u32) -> Option<(&'static str, CallKind)> {
    let internal = match call {
        0 => return Some(("kernel launch", CallKind::Dispatch)),
        1 => "device-side scheduler",
        2 => "copy buffer",
        3 => "copy image to buffer",
        4 => "copy buffer to image",
        5 => "fill buffer",
        6 => "copy image",
        7 => "fill image",
        8 => "barrier",
        26 => "driver's own work",
        _ => return None,
    };
    Some((internal, CallKind::Internal))
}
