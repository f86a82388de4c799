//! Writes small synthetic inputs for each fuzz target to start from, under the folder given.

use std::fs;
use std::path::PathBuf;

use rgp_synth::{Frame, Gfx};

const INTEL_LOG: &str = "\
draw_start,draw_end,frame,batch,batch_size,renderpass,event_index,event_count,type,count,vs,tcs,tes,gs,fs,cs,ms,ts,idle_us,time_us
1000,2920,0,1,64,0,0,1,compute,4096,0x0,0x0,0x0,0x0,0x0,0x1234abcd,0x0,0x0,52.083,100.000
3112,4072,1,2,64,1,0,1,draw indexed,36,0xa1,0x0,0x0,0x0,0xb2,0x0,0x0,0x0,10.000,50.000
";

fn main() -> std::io::Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).expect("name a folder"));
    let write = |targets: &[&str], name: &str, bytes: &[u8]| {
        targets.iter().try_for_each(|target| {
            fs::create_dir_all(folder.join(target))?;
            fs::write(folder.join(target).join(name), bytes)
        })
    };
    for gfx in Gfx::ALL {
        let captures = (0..40).map(|seed| (seed, Frame::random_on(gfx, seed).run().0));
        for (seed, capture) in captures.filter(|(_, capture)| capture.legacy().len() < 24_000).take(4) {
            let name = |form: &str| format!("{gfx:?}-{seed}-{form}");
            write(&["container", "code", "analysis"], &name("legacy"), &capture.legacy())?;
            write(&["container", "analysis"], &name("rdf"), &capture.rdf(seed % 2 == 0))?;
            write(&["stream", "analysis"], &name("stream"), &capture.streams[0])?;
        }
    }
    write(&["container", "analysis"], "intel", INTEL_LOG.as_bytes())?;
    write(&["container"], "archive", &zstd::encode_all(INTEL_LOG.as_bytes(), 1)?)?;
    write(&["budget"], "demo", &fs::read(rgp_synth::testdata("budget.toml"))?)
}
