//! The markers, registers and waves of one draw or dispatch.

use super::state::rolls_context;
use super::{Packet, Part, Recorder};
use crate::marker::{self, call};
use crate::model::frame::{Size, Work};
use crate::model::pipeline::Compiled;
use crate::{Gfx, Kind, Queue, Stage, event};

impl Recorder<'_> {
    pub(super) fn work(&mut self, work: &Work) {
        let pipeline = work.pipeline.0;
        let compute = matches!(work.size, Size::Groups(_));
        let shaders: Vec<_> =
            (0..self.out.shaders.len()).filter(|&at| self.out.shaders[at].pipeline == pipeline).collect();
        assert_eq!(compute, self.out.shaders[shaders[0]].stage == Stage::Cs, "the pipeline is of the wrong kind");
        assert!(compute || self.queue == Queue::Graphics, "the compute queue cannot draw");
        let hash = self.out.code[pipeline].hash;
        let buffer = self.state().buffer;
        let radv = self.is_radv();

        // RADV does not bind its own pipelines; AMD's driver binds them all under one hash.
        let named = if work.internal { u64::MAX } else { hash };
        if !(work.internal && radv) && self.state().bound[usize::from(compute)].replace(named) != Some(named) {
            self.mark(marker::bind(compute, buffer, named, !radv));
        }
        let api_call = match work.call {
            _ if !radv || work.unmarked => None,
            call::DRAW..=call::COPY_BUFFER => Some(work.call + 4),
            _ => None,
        };
        api_call.inspect(|&number| self.mark(marker::api(number, false)));

        let changed = self.state().loaded[usize::from(compute)].replace(pipeline) != Some(pipeline);
        if !compute && (changed || work.rolls_context) {
            self.context = self.context % 7 + 1;
            self.put(Packet::Event(event::CONTEXT_DONE));
            self.put(Packet::Context(self.context));
        }
        let draws = !compute && !work.predicated;
        let mut state = if draws { self.graphics.take_writes(pipeline, work.internal) } else { Vec::new() };
        let has_new_bank = draws && std::mem::replace(&mut self.drawn_context, self.context) != self.context;
        let roll = has_new_bank || rolls_context(&state);
        if changed && !compute {
            self.graphics_state(&shaders);
        }
        let mut slot_event = (!work.unmarked).then(|| self.event_marker(work, hash, roll));
        if changed && compute && self.queue == Queue::Graphics {
            for (offset, value) in self.out.shaders[shaders[0]].compute_state(self.frame.gpu.gfx) {
                self.put(Packet::Reg(0x2E00 + u16::from(offset), value));
            }
        }

        let effort = work.effort * self.rng.factor(self.frame.noise);
        for repeat in 1..=if work.predicated { 0 } else { work.repeats } {
            self.size_registers(work);
            let kind = if compute { Kind::Dispatch } else { Kind::Draw };
            let event =
                *slot_event.get_or_insert_with(|| self.open_event(kind, Some(hash), roll && repeat == 1, false));
            self.put(Packet::Run {
                part: self.out.parts.len(),
                indexed: work.is_indexed(),
                state: std::mem::take(&mut state),
            });
            self.parts(work, &shaders, event, effort);
            if self.frame.marker_events && (work.marked_each || repeat == work.repeats) {
                self.put(Packet::Event(event::TRACE_MARKER));
                slot_event = None;
            }
        }
        // A compute pipe's initiator appears at the launch, and must come before the next marker.
        if self.queue == Queue::Compute {
            self.put(Packet::Launched);
        }
        api_call.inspect(|&number| self.mark(marker::api(number, true)));
    }

    fn event_marker(&mut self, work: &Work, hash: u64, roll: bool) -> usize {
        let (kind, groups) = match work.size {
            Size::Groups(groups) => (Kind::Dispatch, (work.call != call::DISPATCH_INDIRECT).then_some(groups)),
            Size::Draw { .. } => (Kind::Draw, None),
        };
        let event = self.open_event(kind, (!work.predicated).then_some(hash), roll, true);
        let state = self.state();
        let words = marker::event(work.call, state.buffer, state.commands, groups);
        state.commands += 1;
        self.mark(words);
        event
    }

    fn graphics_state(&mut self, shaders: &[usize]) {
        let gfx = self.frame.gpu.gfx;
        let mut stages_enable = 0;
        let mut pixel_control = 0;
        for &shader in shaders {
            let shader @ Compiled { stage, resources, .. } = &self.out.shaders[shader];
            let wave32 = u32::from(resources.wave_size == 32);
            let (low, high, rsrc1) = match (stage, gfx) {
                (Stage::Hs, Gfx::Gfx9) => (0x2D04, 0x2D05, 0x2D0A),
                (Stage::Hs, Gfx::Gfx12) => (0x2D09, 0x2D06, 0x2D0A),
                (Stage::Hs, _) => (0x2D48, 0x2D49, 0x2D0A),
                (Stage::Gs, Gfx::Gfx12) => (0x2C89, 0x2C86, 0x2C8A),
                (Stage::Gs, _) => (0x2CC8, 0x2CC9, 0x2C8A),
                (Stage::Vs, _) => (0x2C48, 0x2C49, 0x2C4A),
                _ => (0x2C08, 0x2C09, 0x2C0A),
            };
            match stage {
                Stage::Hs => stages_enable |= wave32 << 21,
                Stage::Gs => stages_enable |= wave32 << 22,
                _ => pixel_control |= wave32 << 15,
            }
            let values = shader
                .entry_registers()
                .into_iter()
                .chain([resources.rsrc1(gfx, *stage), (resources.scratch_bytes > 0).into()]);
            let writes = [low, high, rsrc1, rsrc1 + 1].into_iter().zip(values);
            self.out.packets[self.queue as usize].extend(writes.map(|(address, value)| Packet::Reg(address, value)));
        }
        let [stages, pixel] = if gfx == Gfx::Gfx12 { [0xA2A6, 0xA190] } else { [0xA2D5, 0xA1B6] };
        self.put(Packet::Reg(stages, stages_enable));
        self.put(Packet::Reg(pixel, pixel_control));
    }

    fn size_registers(&mut self, work: &Work) {
        let writes = match work.size {
            Size::Groups(groups) if self.queue == Queue::Graphics => (0x2E01..).zip(groups).collect(),
            Size::Draw { vertices, .. } if work.call != call::DRAW_MESH_TASKS => {
                match (self.frame.gpu.gfx, work.call) {
                    (Gfx::Gfx12, call::DRAW_INDIRECT | call::DRAW_INDEXED_INDIRECT) => vec![],
                    (Gfx::Gfx12, _) => vec![(0xC347, 0xF | work.instances << 4), (0xC347, vertices)],
                    _ => vec![(0xC24D, work.instances), (0xC24C, vertices)],
                }
            }
            _ => vec![],
        };
        for (address, value) in writes {
            self.put(Packet::Reg(address, value));
        }
    }

    fn parts(&mut self, work: &Work, shaders: &[usize], event: usize, effort: f64) {
        let tessellated = self.out.shaders[shaders[0]].stage == Stage::Hs;
        let reuse = if work.is_indexed() { 4 } else { 1 };
        for (at, &shader) in shaders.iter().enumerate() {
            let Compiled { stage, resources, .. } = &self.out.shaders[shader];
            let (groups, threads) = match work.size {
                Size::Groups(groups) => {
                    let groups = groups.map(u64::from).iter().product::<u64>();
                    (groups, groups * u64::from(resources.threads()))
                }
                Size::Draw { vertices, pixels } => {
                    let shaded = (u64::from(vertices) * u64::from(work.instances)).div_ceil(reuse);
                    let (threads, coverage) = match stage {
                        Stage::Ps => (if shaded == 0 { 0 } else { pixels.into() }, work.coverage),
                        Stage::Gs | Stage::Vs if tessellated => (4 * shaded, 1.0),
                        _ => (shaded, 1.0),
                    };
                    let lanes = ((f64::from(resources.wave_size) * coverage) as u32).clamp(1, resources.wave_size);
                    (threads.div_ceil(lanes.into()), threads)
                }
            };
            let queue = self.queue;
            let has_upstream = at > 0;
            let has_downstream = at + 1 < shaders.len();
            let tail = if has_downstream { (0, 1.0) } else { work.tail };
            let part = Part {
                event,
                queue,
                shader,
                groups,
                threads,
                effort,
                tail,
                has_upstream,
                has_downstream,
                ended_waves: 0,
            };
            self.out.parts.push(part);
        }
    }
}
