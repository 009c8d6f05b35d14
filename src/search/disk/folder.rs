//! One worker's files in the work directory: their names, their lock, and their removal.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::FORMAT;
use crate::search::outcome::Cause;

/// Every file starts with this, and then [`FORMAT`].
const MAGIC: &[u8; 8] = b"puzlwork";
const PREAMBLE: usize = MAGIC.len() + 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Run,
    Checkpoint,
    /// A checkpoint that is still being written.
    Draft,
}

impl Kind {
    fn extension(self) -> &'static str {
        match self {
            Kind::Run => "run",
            Kind::Checkpoint => "checkpoint",
            Kind::Draft => "draft",
        }
    }
}

/// A worker's locked part of a directory. Other workers' files, and anyone else's, are never touched.
pub struct Folder {
    dir: PathBuf,
    worker: usize,
    _lock: File,
}

impl Folder {
    pub fn lock(dir: &Path, worker: usize) -> Result<Folder, Cause> {
        fs::create_dir_all(dir).map_err(io_error(dir))?;
        let path = dir.join(format!("puzl-{worker}.lock"));
        let lock = File::options().create(true).truncate(false).write(true).open(&path).map_err(io_error(&path))?;
        // The workers of a run that has just been killed may take a moment to go.
        for _ in 0..50 {
            match lock.try_lock() {
                Ok(()) => return Ok(Folder { dir: dir.to_owned(), worker, _lock: lock }),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
                Err(TryLockError::Error(error)) => return Err(io_error(&path)(error)),
            }
        }
        Err(Cause::Locked { path: dir.to_owned() })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn path(&self, kind: Kind, number: u64) -> PathBuf {
        self.dir.join(name(self.worker, kind, number))
    }

    /// The numbers of the files of one kind, in rising order.
    pub fn list(&self, kind: Kind) -> Result<Vec<u64>, Cause> {
        let files = list(&self.dir, kind).map_err(io_error(&self.dir))?;
        Ok(files.into_iter().filter(|file| file.0 == self.worker).map(|file| file.1).collect())
    }

    /// Starts a file. One that is there already is an error, and is left as it is.
    pub fn create(&self, kind: Kind, number: u64) -> Result<File, Cause> {
        let path = self.path(kind, number);
        let mut file = File::create_new(&path).map_err(io_error(&path))?;
        file.write_all(&[&MAGIC[..], &FORMAT.to_le_bytes()].concat()).map_err(io_error(&path))?;
        Ok(file)
    }

    /// Removes a file only if it is a work file: it starts with [`MAGIC`], or is a prefix of it that a kill left.
    pub fn remove(&self, kind: Kind, number: u64) -> Result<(), Cause> {
        let (path, mut start) = (self.path(kind, number), Vec::new());
        let read = File::open(&path).and_then(|file| file.take(MAGIC.len() as u64).read_to_end(&mut start));
        match read.and_then(|_| if MAGIC.starts_with(&start) { fs::remove_file(&path) } else { Ok(()) }) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(io_error(&path)(error)),
            _ => Ok(()),
        }
    }

    /// Removes the files of one kind whose numbers pass a test.
    pub fn remove_where(&self, kind: Kind, test: impl Fn(u64) -> bool) -> Result<(), Cause> {
        self.list(kind)?.into_iter().filter(|&number| test(number)).try_for_each(|number| self.remove(kind, number))
    }

    /// Waits until a file would outlast a power cut.
    pub fn sync(&self, kind: Kind, number: u64) -> Result<(), Cause> {
        let path = self.path(kind, number);
        File::options().write(true).open(&path).and_then(|file| file.sync_all()).map_err(io_error(&path))
    }

    /// Does the same for the files' names, on systems that can.
    pub fn sync_names(&self) {
        let _ = File::open(&self.dir).and_then(|dir| dir.sync_all());
    }
}

pub fn name(worker: usize, kind: Kind, number: u64) -> String {
    format!("puzl-{worker}-{number}.{}", kind.extension())
}

/// The worker and number of each file of one kind, in rising order.
pub fn list(dir: &Path, kind: Kind) -> io::Result<Vec<(usize, u64)>> {
    let parse = |text: &str| {
        let (worker, number) = text.strip_prefix("puzl-")?.split_once('.')?.0.split_once('-')?;
        Some((worker.parse().ok()?, number.parse().ok()?))
            .filter(|&(worker, number)| name(worker, kind, number) == text)
    };
    let mut files = Vec::new();
    for entry in fs::read_dir(dir)? {
        files.extend(entry?.file_name().to_str().and_then(parse));
    }
    tiny_sort::stable::sort(&mut files);
    Ok(files)
}

/// Opens a file for reading, past its magic and version, and gives the version too.
pub fn open(path: &Path) -> Result<(File, u32), Cause> {
    let mut preamble = [0; PREAMBLE];
    let mut file = File::open(path).map_err(read_error(path))?;
    file.read_exact(&mut preamble).map_err(read_error(path))?;
    match preamble.strip_prefix(MAGIC).and_then(|rest| rest.try_into().ok()).map(u32::from_le_bytes) {
        Some(version @ 1..=FORMAT) => Ok((file, version)),
        Some(found) => Err(Cause::Version { path: path.to_owned(), found }),
        None => Err(damaged(path, "it does not start as a work file does")),
    }
}

pub fn damaged(path: &Path, why: &'static str) -> Cause {
    Cause::Damaged { path: path.to_owned(), why }
}

pub fn io_error(path: &Path) -> impl Fn(io::Error) -> Cause {
    move |error| match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            Cause::DiskFull { path: path.to_owned() }
        }
        _ => Cause::Io { path: path.to_owned(), error: error.to_string() },
    }
}

/// As [`io_error`], for a file that was finished. If it is missing or short, it is damaged.
pub fn read_error(path: &Path) -> impl Fn(io::Error) -> Cause {
    move |error| match error.kind() {
        ErrorKind::NotFound => damaged(path, "it is missing"),
        ErrorKind::UnexpectedEof => damaged(path, "it is cut short"),
        _ => io_error(path)(error),
    }
}

pub fn to_bytes(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn to_words(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect()
}
