//! The words of the markers that drivers write, for [`StreamBuilder::marker`](crate::StreamBuilder::marker).
//!
//! `buffer` is always the 20-bit id of the command buffer.

/// Vulkan's event types.
pub mod call {
    /// `vkCmdDraw`.
    pub const DRAW: u32 = 0;
    /// `vkCmdDrawIndexed`.
    pub const DRAW_INDEXED: u32 = 1;
    /// `vkCmdDrawIndirect`.
    pub const DRAW_INDIRECT: u32 = 2;
    /// `vkCmdDrawIndexedIndirect`.
    pub const DRAW_INDEXED_INDIRECT: u32 = 3;
    /// `vkCmdDispatch`.
    pub const DISPATCH: u32 = 6;
    /// `vkCmdDispatchIndirect`.
    pub const DISPATCH_INDIRECT: u32 = 7;
    /// `vkCmdTraceRaysKHR`.
    pub const TRACE_RAYS: u32 = 30;
    /// `vkCmdCopyBuffer`.
    pub const COPY_BUFFER: u32 = 8;
    /// `vkCmdFillBuffer`.
    pub const FILL_BUFFER: u32 = 14;
    /// `vkCmdClearColorImage`.
    pub const CLEAR_COLOR_IMAGE: u32 = 15;
    /// `vkCmdClearAttachments`.
    pub const CLEAR_ATTACHMENTS: u32 = 17;
    /// `vkCmdPipelineBarrier`: the work of a layout transition.
    pub const PIPELINE_BARRIER: u32 = 20;
    /// The driver's own work, or a call that RADV has no type for.
    pub const NO_TYPE: u32 = 26;
    /// `vkCmdDrawMeshTasksEXT`.
    pub const DRAW_MESH_TASKS: u32 = 41;
}

/// What a barrier did: the bits of its end marker, with the second word in the upper half.
pub mod sync {
    /// Waited for the end of the pipe.
    pub const WAIT_ALL: u64 = 1 << 27;
    /// Waited for vertex-stage waves.
    pub const WAIT_VS: u64 = 1 << 28;
    /// Waited for pixel waves.
    pub const WAIT_PS: u64 = 1 << 29;
    /// Waited for compute waves.
    pub const WAIT_CS: u64 = 1 << 30;
    /// Invalidated the vector cache.
    pub const INVALIDATE_L0: u64 = 1 << 33;
    /// Invalidated the scalar cache.
    pub const INVALIDATE_SCALAR: u64 = 1 << 35;
    /// Wrote back L2.
    pub const FLUSH_L2: u64 = 1 << 36;
    /// Invalidated L2.
    pub const INVALIDATE_L2: u64 = 1 << 37;
    /// Wrote back and invalidated the colour caches.
    pub const FLUSH_COLOR: u64 = 3 << 38;
    /// Wrote back and invalidated the depth caches.
    pub const FLUSH_DEPTH: u64 = 3 << 40;
    /// Invalidated GL1.
    pub const INVALIDATE_L1: u64 = 1 << 58;
}

/// Operations of a layout transition.
pub mod layout {
    /// Depth-stencil decompression.
    pub const DEPTH_DECOMPRESS: u32 = 1 << 7;
    /// DCC decompression.
    pub const DCC_DECOMPRESS: u32 = 1 << 10;
    /// The clear colour is written out.
    pub const FAST_CLEAR_ELIMINATE: u32 = 1 << 12;
    /// Compression metadata is initialised.
    pub const INIT_METADATA: u32 = 1 << 14;
}

const DEVICE: [u32; 2] = [0x5A60_0000, 0x5500];

/// A draw or dispatch of this [`call`], the `command`-th of its buffer. Direct dispatches state their `groups`.
pub fn event(call: u32, buffer: u32, command: u32, groups: Option<[u32; 3]>) -> Vec<u32> {
    [call << 7 | u32::from(groups.is_some()) << 31, buffer, command]
        .into_iter()
        .chain(groups.into_iter().flatten())
        .collect()
}

/// A command buffer begins on queue `family`: 0 graphics, 1 compute.
pub fn buffer_start(buffer: u32, family: u32) -> Vec<u32> {
    vec![1 | buffer << 7 | family << 27, DEVICE[0], DEVICE[1], if family == 0 { 7 } else { 6 }]
}

/// A command buffer ends.
pub fn buffer_end(buffer: u32) -> Vec<u32> {
    vec![2 | buffer << 7, DEVICE[0], DEVICE[1]]
}

/// A barrier begins. `reason` 1 is `vkCmdPipelineBarrier`, 2 a render pass, 3 `vkCmdWaitEvents`.
pub fn barrier_start(buffer: u32, reason: u32) -> Vec<u32> {
    vec![3 | buffer << 7, reason]
}

/// A barrier ends, with the flags of [`sync`] and the number of its transitions.
pub fn barrier_end(buffer: u32, sync: u64, transitions: u32) -> Vec<u32> {
    vec![4 | buffer << 7 | sync as u32, (sync >> 32) as u32 | transitions << 10]
}

/// A layout transition with the operations of [`layout`].
pub fn transition(operations: u32) -> Vec<u32> {
    vec![9 | operations, 0]
}

/// A user event with text: `kind` 0 is a trigger, 2 a push, 3 the name of the next event.
pub fn user(kind: u32, text: impl AsRef<[u8]>) -> Vec<u32> {
    let word = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    [5 | kind << 12, text.as_ref().len() as u32].into_iter().chain(text.as_ref().chunks(4).map(word)).collect()
}

/// Opens a label.
pub fn push(label: &str) -> Vec<u32> {
    user(2, label)
}

/// Closes a label.
pub fn pop() -> Vec<u32> {
    vec![5 | 1 << 12]
}

/// An API call is entered or returns. These calls are not numbered like [`call`].
pub fn api(number: u32, returns: bool) -> Vec<u32> {
    vec![6 | number << 7 | u32::from(returns) << 27]
}

/// Binds a pipeline, in the narrow form or in the `wide` one of AMD's newer drivers.
pub fn bind(compute: bool, buffer: u32, hash: u64, wide: bool) -> Vec<u32> {
    vec![12 | u32::from(compute) << 7 | buffer << (8 + u32::from(wide)), hash as u32, (hash >> 32) as u32]
}
