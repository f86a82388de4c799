//! The functions that a thread has decoded. A batch of captures runs the same shaders again and again.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;

use super::function::{Function, FunctionSource};

/// A thread remembers this much code, which takes roughly 10 MB when it is decoded, and then starts again.
const MAX_CODE_BYTES: usize = 128 << 10;
/// A shorter function counts as this long.
const MIN_CODE_BYTES: usize = 64;

#[derive(Default)]
struct RememberedFunctions {
    by_source: HashMap<FunctionSource, Arc<Function>>,
    code_bytes: usize,
}

thread_local! {
    static REMEMBERED: RefCell<RememberedFunctions> = RefCell::default();
}

pub(super) fn function(source: FunctionSource) -> Arc<Function> {
    let code_bytes = source.code.len().max(MIN_CODE_BYTES);
    if code_bytes > MAX_CODE_BYTES {
        return Arc::new(Function::new(source));
    }
    REMEMBERED.with_borrow_mut(|remembered| {
        if let Some(known) = remembered.by_source.get(&source) {
            return known.clone();
        }
        if remembered.code_bytes + code_bytes > MAX_CODE_BYTES {
            *remembered = RememberedFunctions::default();
        }
        // The capture's own bytes would keep its file mapped, and would change with it.
        let source = FunctionSource { code: Bytes::copy_from_slice(&source.code), ..source };
        let function = Arc::new(Function::new(source.clone()));
        remembered.code_bytes += code_bytes;
        remembered.by_source.insert(source, function.clone());
        function
    })
}

#[cfg(test)]
mod tests {
    use rgp_format::Gfx;
    use rgp_format::isa::Isa;

    use super::*;

    /// So many times `v_mov_b32 v0, v0`.
    fn moves(gfx: Gfx, count: usize) -> Arc<Function> {
        let code = 0x7E00_0300_u32.to_le_bytes().repeat(count).into();
        function(FunctionSource { gfx, chip: None, isa: Isa::new(gfx, None), code })
    }

    #[test]
    fn only_the_same_code_for_the_same_gpu_is_shared_and_only_so_much() {
        let first = moves(Gfx::Gfx11, 3);
        assert!(Arc::ptr_eq(&first, &moves(Gfx::Gfx11, 3)));
        assert!(!Arc::ptr_eq(&first, &moves(Gfx::Gfx12, 3)));
        assert_eq!(moves(Gfx::Gfx11, 4).rows.len(), 4);

        assert_eq!(Arc::strong_count(&moves(Gfx::Gfx11, MAX_CODE_BYTES / 4 + 1)), 1);
        assert_eq!(Arc::strong_count(&first), 2);
        moves(Gfx::Gfx11, MAX_CODE_BYTES / 4);
        assert_eq!(Arc::strong_count(&first), 1);
    }
}
