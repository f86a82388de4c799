//! Refuses a capture whose page or export would not fit in 4 GB of memory.

use rgp_analyze::{Capture, Error, ErrorKind, units};

pub(crate) const MAX_EVENTS: usize = 500_000;

/// `output` is what is being made, such as `a page`.
pub(crate) fn require_few_enough_events(capture: &Capture, output: &str) -> Result<(), Error> {
    let events = capture.event_count()?;
    if events <= MAX_EVENTS {
        return Ok(());
    }
    let message = format!(
        "it has {} events, and {output} holds at most {}; capture less at a time, or read it with `rgp explain` and the \
         tables' commands",
        units::count(events as u64),
        units::count(MAX_EVENTS as u64)
    );
    Err(Error::new(ErrorKind::Limit, capture.name(), message))
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::{PerfettoOptions, folded_stacks, page, write_perfetto};

    #[test]
    fn too_many_events_are_refused() {
        let mut log = String::from(
            "draw_start,draw_end,frame,batch,batch_size,renderpass,event_index,event_count,type,count,vs,tcs,tes,gs,fs,cs,\
             ms,ts,idle_us,time_us\n",
        );
        for row in 0..=MAX_EVENTS {
            let start = 10 * row + 1;
            let end = start + 8;
            writeln!(log, "{start},{end},0,1,64,0,{row},1,compute,64,0x0,0x0,0x0,0x0,0x0,0x1,0x0,0x0,0.100,0.400")
                .unwrap();
        }
        let capture = Capture::from_bytes("long.csv", log.into_bytes()).unwrap();
        assert!(write_perfetto(&capture, PerfettoOptions::default(), &mut Vec::new()).is_err());
        assert_eq!(folded_stacks(&capture).unwrap_err().kind(), ErrorKind::Limit);
        let error = page(&capture).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit);
        assert!(error.message().contains("500,001 events, and a page holds at most 500,000"), "{error}");
    }
}
