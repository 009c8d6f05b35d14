//! The file that holds a network. `docs/chance.md` gives the format.

use super::encoder::FeatureEncoder;
use super::growth::{Growth, MOST_CODES, MOST_REACH};
use super::tuples::Shape;
use super::{Network, Unusable, load, store};
use crate::chance::engine::Rules;
use crate::chance::{Context, Objective};
use crate::host::threads::locked;
use std::sync::atomic::Ordering::Relaxed;

const MAGIC: &[u8; 8] = b"PUZLPLAY";
/// Version 2 adds a part for a growing game. Any other player is written as version 1.
const VERSIONS: [u32; 2] = [1, 2];

impl Network {
    /// How many bytes [`check_start`](Network::check_start) needs.
    pub const START: usize = MAGIC.len() + size_of::<u32>();

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = MAGIC.to_vec();
        out.extend(VERSIONS[usize::from(self.growth.is_some())].to_le_bytes());
        for word in [self.fingerprint, self.games(), self.moves.load(Relaxed)] {
            out.extend(word.to_le_bytes());
        }
        out.extend([u8::from(self.objective == Objective::Score), self.shape.top, self.shape.tables.len() as u8]);
        for places in &self.shape.tables {
            out.extend([places.len() as u8, places[0].len() as u8]);
            out.extend(places.iter().flatten());
        }
        if let Some(growth) = &self.growth {
            out.extend([growth.floor, growth.reach]);
            out.extend(locked(&growth.yields).iter().flatten().flat_map(|sum| sum.to_le_bytes()));
        }
        let mut next = 0;
        for (entry, weight) in self.weights.iter().enumerate().filter(|(_, weight)| load(weight) != 0.0) {
            let mut gap = entry - std::mem::replace(&mut next, entry + 1);
            while gap >= 0x80 {
                out.push(gap as u8 | 0x80);
                gap >>= 7;
            }
            out.push(gap as u8);
            out.extend(load(weight).to_le_bytes());
            // These only set a learning rate, so the top 16 bits of each are enough.
            let upper =
                |i: usize| self.coherence.as_ref().map_or(0, |all| (all[2 * entry + i].load(Relaxed) >> 16) as u16);
            out.extend([0, 1].into_iter().flat_map(|i| upper(i).to_le_bytes()));
        }
        out.extend(crc32fast::hash(&out).to_le_bytes());
        out
    }

    /// Checks the magic number and version, so that a wrong file is refused before all of it is read.
    pub fn check_start(bytes: &[u8]) -> Result<(), Unusable> {
        let mut reader = Reader(bytes);
        match reader.take::<8>() {
            Some(magic) if magic == *MAGIC => {}
            None if !bytes.is_empty() && MAGIC.starts_with(bytes) => return Err(Unusable::Damaged),
            _ => return Err(Unusable::NotAPlayer),
        }
        match reader.take().map(u32::from_le_bytes).ok_or(Unusable::Damaged)? {
            version if VERSIONS.contains(&version) => Ok(()),
            other => Err(Unusable::Version(other)),
        }
    }

    /// Reads a network for a level. One that is `to_train` takes three times the memory.
    pub fn from_bytes(context: &Context, bytes: &[u8], to_train: bool) -> Result<Network, Unusable> {
        Network::check_start(bytes)?;
        let checked = bytes.split_last_chunk().filter(|(body, sum)| crc32fast::hash(body).to_le_bytes() == **sum);
        let mut reader = Reader(checked.and_then(|(body, _)| body.get(Network::START..)).ok_or(Unusable::Damaged)?);
        let ([fingerprint, games, moves], objective, shape) = reader.header().ok_or(Unusable::Damaged)?;
        let encoder = FeatureEncoder::new(context.model).map_err(|_| Unusable::OtherRules)?;
        if encoder.fingerprint(context, &Rules::for_network(context)?, objective)? != fingerprint {
            return Err(Unusable::OtherRules);
        }
        let has_growth = bytes[MAGIC.len()..].starts_with(&VERSIONS[1].to_le_bytes());
        let growth = has_growth.then(|| reader.growth(&encoder).ok_or(Unusable::Damaged)).transpose()?;
        let network = Network::empty(context, objective, fingerprint, encoder, shape, to_train)?;
        reader.weights(&network).ok_or(Unusable::Damaged)?;
        Ok(Network { growth, games: games.into(), moves: moves.into(), ..network })
    }
}

/// The unread part of a file.
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    fn header(&mut self) -> Option<([u64; 3], Objective, Shape)> {
        let words = [self.take()?, self.take()?, self.take()?].map(u64::from_le_bytes);
        let [objective, top, tables] = self.take()?;
        let mut table = || {
            let [places, slots] = self.take()?;
            (0..places).map(|_| self.0.split_off(..usize::from(slots)).map(<[u8]>::to_vec)).collect::<Option<_>>()
        };
        let tables = (0..tables).map(|_| table()).collect::<Option<_>>()?;
        Some((words, *[Objective::Goal, Objective::Score].get(usize::from(objective))?, Shape { top, tables }))
    }

    fn growth(&mut self, encoder: &FeatureEncoder) -> Option<Growth> {
        let ([floor, reach], codes) = (self.take()?, (0..encoder.len()).map(|slot| encoder.codes(slot)).max()?);
        (codes.max(floor.into()) <= MOST_CODES && reach <= MOST_REACH).then_some(())?;
        let growth = Growth::new(floor, reach, encoder.len(), codes);
        for sum in locked(&growth.yields).iter_mut().flatten() {
            *sum = finite(f32::from_le_bytes(self.take()?))?;
        }
        Some(growth)
    }

    fn weights(&mut self, network: &Network) -> Option<()> {
        let mut entry = 0usize;
        while !self.0.is_empty() {
            for shift in (0..).step_by(7) {
                let [byte] = self.take().filter(|_| shift <= 28)?;
                entry = entry.checked_add(usize::from(byte & 0x7F) << shift)?;
                if byte < 0x80 {
                    break;
                }
            }
            store(network.weights.get(entry)?, finite(f32::from_le_bytes(self.take()?))?);
            for i in 0..2 {
                let value = finite(f32::from_bits(u32::from(u16::from_le_bytes(self.take()?)) << 16))?;
                network.coherence.iter().for_each(|all| store(&all[2 * entry + i], value));
            }
            entry += 1;
        }
        Some(())
    }
}

fn finite(value: f32) -> Option<f32> {
    value.is_finite().then_some(value)
}
