//! What holds for every capture, on the real ones. The command's tests compare them with their known answers.

use rgp_analyze::{Capture, Decoder, batch};

#[test]
fn real_and_modelled_captures_add_up_by_every_decoder() {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let folders = ["radv", "tinygrad", "modelled"].map(|folder| std::fs::read_dir(corpus.join(folder)).unwrap());
    let paths = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "rgp")).collect();
    assert!(paths.len() > 20);
    batch::map(&paths, |path| {
        let capture = Capture::open(path).unwrap();
        rgp_tests::assert_time_adds_up(&capture);
        rgp_tests::assert_decoders_agree(|| Capture::open(path).unwrap(), &[Decoder::Portable, Decoder::Plain]);
        if capture.is_complete().unwrap() {
            assert_eq!(capture.warnings().unwrap(), [], "{}", path.display());
        }
    });
}
