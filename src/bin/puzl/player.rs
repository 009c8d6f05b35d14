//! The flags that pick a player.

use super::{Error, output};
use puzl::Level;
use puzl::unstable::{Network, Player};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

// Not a doc comment, which clap would show as the description of each command.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct PlayerArgs {
    /// Who plays: `search`, `exact`, `random`, or a file from `puzl train` [default: search]
    #[arg(long, value_name = "PLAYER")]
    player: Option<PathBuf>,
    /// With a trained player, look N moves ahead [default: as far as a fixed amount of work allows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=12))]
    depth: Option<u32>,
}

impl PlayerArgs {
    pub fn load(&self, level: &Level) -> Result<Player, Error> {
        let path = self.player.as_deref().unwrap_or(Path::new("search"));
        let player = match path.to_str() {
            Some("search") => Player::Search,
            Some("exact") => Player::Exact,
            Some("random") => Player::Random,
            _ => {
                let hinted = |error: Error| match path.exists() {
                    true => error,
                    false => error.with_help("a player is `search`, `exact`, `random`, or a file from `puzl train`"),
                };
                let network = Arc::new(read_network(level, path, false).map_err(hinted)?);
                return Ok(Player::Learned { network, depth: self.depth });
            }
        };
        match self.depth {
            None => Ok(player),
            Some(_) => Err(Error::new("--depth is for a trained player")
                .with_help("make one with `puzl train`, and give it as --player FILE")),
        }
    }
}

/// Reads the file of a trained player, for this level.
pub fn read_network(level: &Level, path: &Path, to_train: bool) -> Result<Network, Error> {
    let read = || {
        let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
        file.by_ref().take(Network::START as u64).read_to_end(&mut bytes)?;
        if Network::check_start(&bytes).is_ok() {
            file.read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    };
    let bytes =
        read().map_err(|error| Error::new(format!("cannot read {}: {}", path.display(), output::cause(&error))))?;
    level.read_network(&path.display().to_string(), &bytes, to_train)
}
