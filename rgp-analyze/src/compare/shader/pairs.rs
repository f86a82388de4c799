//! Which shader of the new build took the place of which of the base.

use std::cmp::Reverse;
use std::collections::HashMap;

use rgp_format::Stage;

use crate::columns::Hash;
use crate::compare::pairing::{EventPair, Pairing};
use crate::compare::run_profile::ComparedEvent;

/// A shader of the base and the one that took its place, under one label.
#[derive(Clone, Debug)]
pub(in crate::compare) struct ShaderPair {
    pub(super) stage: Stage,
    pub(super) code_hashes: [Hash; 2],
    /// What people are shown.
    pub(super) name: String,
    /// What it can be asked for by.
    pub(super) names: Vec<String>,
    lost_ticks: f64,
}

impl ShaderPair {
    pub(super) fn is_changed(&self) -> bool {
        self.code_hashes[0] != self.code_hashes[1]
    }
}

/// Those whose code changed come first, and then they go by time lost.
pub(in crate::compare) fn shader_pairs(pairing: &Pairing) -> Vec<ShaderPair> {
    let mut pairs: Vec<ShaderPair> = Vec::new();
    let mut places = HashMap::new();
    for event_pair in pairing.pairs(pairing.whole()) {
        let EventPair::Both { base, new } = event_pair else { continue };
        let base = pairing.base.event(base);
        let new = pairing.new.event(new);
        // Of the stages of a draw, the last is the likeliest to be meant.
        for shader in new.shaders.iter().rev() {
            let old = base.shaders.iter().find(|old| old.stage == shader.stage).and_then(|old| old.code_hash);
            let Some(code_hashes) = old.zip(shader.code_hash).map(<[Hash; 2]>::from) else { continue };
            let place = *places.entry((code_hashes, new.region)).or_insert(pairs.len());
            if place == pairs.len() {
                let names = names_of(pairing, base, new, code_hashes);
                pairs.push(ShaderPair {
                    stage: shader.stage,
                    code_hashes,
                    name: names[0].clone(),
                    names,
                    lost_ticks: 0.0,
                });
            }
            pairs[place].lost_ticks += pairing.lost_ticks(event_pair);
        }
    }
    pairs.sort_by_key(|pair| (!pair.is_changed(), Reverse(pair.lost_ticks as i64)));
    pairs
}

/// The first says the most.
fn names_of(pairing: &Pairing, base: &ComparedEvent, new: &ComparedEvent, code_hashes: [Hash; 2]) -> Vec<String> {
    let mut names: Vec<_> = new
        .kernel
        .iter()
        .chain(&base.kernel)
        .flat_map(|kernel| [kernel.short.clone(), kernel.whole.to_string()])
        .collect();
    for region in pairing.labels.with_parents(new.region) {
        names.push(pairing.paths[region].to_string());
        names.push(pairing.labels.name(region));
    }
    names.extend(new.pipeline.iter().chain(&base.pipeline).chain(&code_hashes).map(Hash::to_string));
    names
}
