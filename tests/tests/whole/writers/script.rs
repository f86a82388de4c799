//! Writes one engine's stream as a driver's commands would, at 1 GHz, so that cycles are nanoseconds.

use rgp_analyze::Capture;
use rgp_analyze::tables::Event;
use rgp_synth::marker::{self, call};
use rgp_synth::{Count, Gfx, Lane, Pipe, Place, StreamBuilder, event};

use crate::built::open;

pub(super) const BUFFER: u32 = 2;
pub(super) const FIRST_TICK: u64 = 50_000;
/// Launch, start at 0, and wave64.
pub(super) const LAUNCH: u32 = 0x45;
pub(super) const PIPES: [Pipe; 2] = [Pipe::GRAPHICS, Pipe::COMPUTE];
const GRAPHICS_LANES: [Lane; 3] = [Lane::CS, Lane::GS, Lane::PS];

pub(super) struct Script {
    pub(super) stream: StreamBuilder,
    gfx: Gfx,
    pipe: Pipe,
    events: u32,
}

impl Script {
    pub(super) fn new(gfx: Gfx) -> Self {
        let mut stream = StreamBuilder::new(gfx);
        stream.realtime(FIRST_TICK).at(1000).realtime(FIRST_TICK + 100);
        Self { stream, gfx, pipe: Pipe::GRAPHICS, events: 0 }
    }

    pub(super) fn on(&mut self, pipe: Pipe) -> &mut Self {
        self.pipe = pipe;
        self.stream.on(pipe);
        self
    }

    pub(super) fn wait(&mut self, cycles: u64) -> &mut Self {
        self.stream.wait(cycles);
        self
    }

    pub(super) fn marker(&mut self, words: impl AsRef<[u32]>) -> &mut Self {
        self.stream.wait(10).marker(words);
        self
    }

    /// The next event's marker.
    pub(super) fn announce(&mut self, call: u32, groups: Option<[u32; 3]>) -> &mut Self {
        self.events += 1;
        self.marker(marker::event(call, BUFFER, self.events - 1, groups))
    }

    pub(super) fn start_waves(&mut self, lane: Lane, waves: u8) -> &mut Self {
        for slot in 0..waves {
            self.stream.wait(4).wave_start_on(Place::slot(slot), lane, Count::wave64(64));
        }
        self
    }

    pub(super) fn waves(&mut self, lane: Lane, waves: u8) -> &mut Self {
        self.start_waves(lane, waves).wait(200);
        for slot in 0..waves {
            self.stream.wave_end(Place::slot(slot));
        }
        self
    }

    pub(super) fn compute_lane(&self) -> Lane {
        if self.pipe == Pipe::GRAPHICS { Lane::CS } else { Lane::Compute(self.pipe) }
    }

    /// Sends a pipeline event down the current pipe.
    pub(super) fn send(&mut self, id: u8) -> &mut Self {
        if self.pipe != Pipe::GRAPHICS {
            self.stream.compute_reg(0xFF, id.into()).event(Lane::Compute(self.pipe), id);
            return self;
        }
        self.stream.issue_event(id);
        for lane in GRAPHICS_LANES {
            if id == event::TRACE_MARKER {
                self.stream.marker_event(lane);
            } else {
                self.stream.event(lane, id);
            }
        }
        self
    }

    pub(super) fn marker_event(&mut self) -> &mut Self {
        self.send(event::TRACE_MARKER)
    }

    /// A draw without its marker: one vertex wave, and these pixel waves.
    pub(super) fn run_draw(&mut self, pixel_waves: u8) -> &mut Self {
        self.stream.issue_draw();
        self.waves(Lane::GS, 1).waves(Lane::PS, pixel_waves).marker_event()
    }

    pub(super) fn draw(&mut self, pixel_waves: u8) -> &mut Self {
        self.announce(call::DRAW, None).run_draw(pixel_waves)
    }

    /// Writes a compute register, by its offset from 0x2E00.
    pub(super) fn compute_state(&mut self, offset: u8, value: u32) -> &mut Self {
        if self.pipe == Pipe::GRAPHICS {
            self.stream.reg(0x2E00 + u16::from(offset), value);
        } else {
            self.stream.compute_reg(offset, value);
        }
        self
    }

    /// Launches workgroups of one wave.
    pub(super) fn launch(&mut self, initiator: u32) -> &mut Self {
        self.compute_state(7, 64).compute_state(8, 1).compute_state(9, 1);
        if self.pipe == Pipe::GRAPHICS {
            self.stream.reg_init(2, initiator);
        }
        self.stream.launch(initiator);
        self
    }

    /// A dispatch without its marker.
    pub(super) fn run_dispatch(&mut self, waves: u8) -> &mut Self {
        let lane = self.compute_lane();
        self.launch(LAUNCH).waves(lane, waves).marker_event()
    }

    pub(super) fn dispatch(&mut self, waves: u8) -> &mut Self {
        self.announce(call::DISPATCH, Some([waves.into(), 1, 1])).run_dispatch(waves)
    }

    /// The capture as far as it has been written.
    pub(super) fn unstopped(&mut self) -> rgp_synth::Capture {
        rgp_synth::Capture::new(self.gfx, [self.stream.finish()])
    }

    pub(super) fn stop_from(&mut self, pipe: Pipe) -> rgp_synth::Capture {
        self.on(pipe).wait(100).send(event::TRACE_STOP).send(event::TRACE_FINISH).unstopped()
    }

    pub(super) fn stop(&mut self) -> Capture {
        open(&self.stop_from(Pipe::GRAPHICS))
    }
}

/// Something of each event.
pub(super) fn each<T>(capture: &Capture, value: impl Fn(Event) -> T) -> Vec<T> {
    capture.events().unwrap().to_vec().into_iter().map(value).collect()
}

pub(super) fn waves(capture: &Capture) -> Vec<u64> {
    each(capture, |event| event.waves.unwrap())
}

pub(super) fn calls(capture: &Capture) -> Vec<String> {
    each(capture, |event| event.call.as_deref().unwrap_or_default().to_owned())
}

pub(super) fn regions(capture: &Capture) -> Vec<String> {
    each(capture, |event| event.region.as_deref().unwrap_or_default().to_owned())
}

pub(super) fn parents(capture: &Capture) -> Vec<Option<u32>> {
    each(capture, |event| event.parent)
}

#[track_caller]
pub(super) fn assert_sound(capture: &Capture) {
    assert_eq!(capture.warnings().unwrap(), []);
    assert!(capture.events().unwrap().iter().all(|event| event.complete && !event.approximate));
}
