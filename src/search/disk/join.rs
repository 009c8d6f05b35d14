//! Forms the cluster: connects the processes, checks that they hold the same search, and hands the sockets to timely.
//!
//! Timely's own set-up prints to standard output, waits for ever and checks nothing, and its threads panic when a
//! connection breaks. So the sockets are opened here, and wrapped so that a break only raises a flag.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::*};
use std::thread::sleep;
use std::time::{Duration, Instant};

use timely::communication::Hooks;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::allocator::zero_copy::stream::Stream;
use timely::communication::allocator::{AllocatorBuilder, ProcessBuilder};

use super::folder::{to_bytes, to_words};
use super::{FORMAT, Plan};
use crate::search::Cluster;
use crate::search::outcome::{Cause, Stop};
use crate::search::words::hash;

/// How long a process may take to turn up, or be silent, before it is given up.
const PATIENCE: Duration = Duration::from_secs(60);

/// How long one attempt to connect, greet or part may take.
const MOMENT: Duration = Duration::from_secs(5);

const PAUSE: Duration = Duration::from_millis(2);

const MAGIC: u64 = u64::from_le_bytes(*b"puzlpeer");

/// The magic, the format, the fingerprint, the processes, the workers in each, and the sender.
type Hello = [u64; 6];

pub fn join(
    plan: &Plan,
    cluster: &Cluster,
    local: Vec<ProcessBuilder>,
    hooks: Hooks,
) -> Result<(Vec<AllocatorBuilder>, Links), Stop> {
    let own = cluster.hosts[cluster.process];
    let wrap = |stream| Socket { stream, flags: Arc::default() };
    let sockets: Vec<_> = connect(plan, cluster)?.into_iter().map(|stream| stream.map(wrap)).collect();
    let copies = sockets.iter().map(|socket| socket.as_ref().map(Socket::try_clone).transpose());
    let links = Links(copies.collect::<io::Result<_>>().map_err(|error| refusal(own, error))?);
    let (builders, threads) = initialize_networking_from_sockets(local, sockets, cluster.process, plan.threads, hooks)
        .map_err(|error| refusal(own, error))?;
    // Dropping this would wait on lost peers, and panic. `Links` sees the threads out.
    std::mem::forget(threads);
    Ok((builders.into_iter().map(AllocatorBuilder::Tcp).collect(), links))
}

fn refusal(peer: SocketAddr, why: impl ToString) -> Cause {
    Cause::Join { peer: peer.to_string(), why: why.to_string() }
}

/// A stream to each other process. Each one calls those before it in the list, and answers those after it.
fn connect(plan: &Plan, cluster: &Cluster) -> Result<Vec<Option<TcpStream>>, Stop> {
    let Cluster { hosts, process, .. } = cluster;
    // Files outlast a release, but the workers of one run must all be of the same.
    let search: Vec<u64> = env!("CARGO_PKG_VERSION").bytes().map(u64::from).chain([plan.fingerprint]).collect();
    let hello = [MAGIC, FORMAT.into(), hash(&search), hosts.len() as u64, plan.threads as u64, *process as u64];
    let listen =
        || TcpListener::bind(hosts[*process]).and_then(|listener| listener.set_nonblocking(true).map(|()| listener));
    let listener = (process + 1 < hosts.len()).then(listen).transpose();
    let listener = listener.map_err(|error| refusal(hosts[*process], format!("cannot listen there: {error}")))?;
    let mut streams: Vec<_> = hosts.iter().map(|_| None).collect();
    let (began, mut quarrel) = (Instant::now(), None);
    while let Some(missing) = (0..hosts.len()).find(|&peer| peer != *process && streams[peer].is_none()) {
        plan.settings.budget.check()?;
        if cluster.lost.load(Relaxed) {
            return Err(quarrel.unwrap_or(Cause::PeerLost).into());
        }
        if began.elapsed() > if quarrel.is_some() { MOMENT } else { PATIENCE } {
            let late =
                refusal(hosts[missing], format!("process {missing} did not turn up in {} s", PATIENCE.as_secs()));
            return Err(quarrel.unwrap_or(late).into());
        }
        let stream = match &listener {
            Some(listener) if missing > *process => listener.accept().map(|(stream, _)| stream),
            _ => TcpStream::connect_timeout(&hosts[missing], MOMENT),
        };
        // Whatever does not greet as a worker does is ignored. That includes a call that was answered by itself.
        let greeted = stream.and_then(|stream| Ok((greet(&stream, hello)?, stream))).ok();
        let Some((theirs, stream)) = greeted.filter(|(theirs, stream)| theirs[0] == MAGIC && !is_looped(stream)) else {
            sleep(if began.elapsed() < Duration::from_secs(1) { PAUSE } else { 25 * PAUSE });
            continue;
        };
        let peer = theirs[5] as usize;
        let expected = if missing < *process { peer == missing } else { peer > *process };
        if theirs[3] != hello[3] || !expected || !matches!(streams.get(peer), Some(None)) {
            let why = format!("it is process {peer} of {}, which does not fit this one's list of hosts", theirs[3]);
            return Err(refusal(stream.peer_addr().unwrap_or(hosts[missing]), why).into());
        }
        // The others are still met, so that they hear of the difference too.
        if theirs[1..3] != hello[1..3] {
            quarrel = Some(refusal(hosts[peer], "its puzzle, options or version differ from this process's"));
        } else if theirs[4] != hello[4] {
            quarrel =
                Some(refusal(hosts[peer], format!("it runs {} threads, and this process {}", theirs[4], hello[4])));
        }
        streams[peer] = Some(stream);
    }
    quarrel.map_or(Ok(streams), |quarrel| Err(quarrel.into()))
}

fn is_looped(stream: &TcpStream) -> bool {
    stream.local_addr().ok() == stream.peer_addr().ok()
}

fn greet(mut stream: &TcpStream, hello: Hello) -> io::Result<Vec<u64>> {
    let mut theirs = [0; size_of::<Hello>()];
    stream.set_nonblocking(false)?;
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(MOMENT))?;
    stream.write_all(&to_bytes(&hello))?;
    stream.read_exact(&mut theirs)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    Ok(to_words(&theirs))
}

/// The connections to the other processes. Drop it after the workers.
#[derive(Default)]
pub struct Links(Vec<Option<Socket>>);

impl Links {
    /// Whether nothing more will come from a process.
    pub fn is_closed(&self, process: usize) -> bool {
        matches!(self.0.get(process), Some(Some(socket)) if socket.flags.closed.load(Acquire))
    }
}

impl Drop for Links {
    fn drop(&mut self) {
        // To close before the last words are out, and the peer's are in, could lose them.
        let parted = |socket: &Socket| socket.flags.sent.load(Acquire) && socket.flags.closed.load(Acquire);
        let began = Instant::now();
        while !self.0.iter().flatten().all(parted) && began.elapsed() < MOMENT {
            sleep(PAUSE);
        }
        for socket in self.0.iter().flatten() {
            socket.flags.unwanted.store(true, Release);
            let _ = socket.stream.shutdown(Shutdown::Both);
        }
    }
}

/// A stream that never shows timely an error.
struct Socket {
    stream: TcpStream,
    flags: Arc<Flags>,
}

#[derive(Default)]
struct Flags {
    /// The peer has hung up, or has been silent for too long.
    closed: AtomicBool,
    /// Timely has written all that it had.
    sent: AtomicBool,
    /// The workers are gone.
    unwanted: AtomicBool,
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.stream.read(buffer) {
                Ok(count @ 1..) => return Ok(count),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => break,
            }
        }
        self.flags.closed.store(true, Release);
        // The reading thread can end only by unwinding, and a worker that saw that would panic.
        while !self.flags.unwanted.load(Acquire) {
            sleep(5 * PAUSE);
        }
        std::panic::resume_unwind(Box::new(()))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Timely signs off with a header of zeros. A reader that met it would hold back the messages just before it
        // until `read` returned, which it does not. The end of the stream says as much.
        let is_farewell = bytes.iter().all(|&byte| byte == 0);
        if !is_farewell && self.stream.write_all(bytes).is_err() {
            let _ = self.stream.shutdown(Shutdown::Both); // The reading side then raises the flag.
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Socket {
    fn try_clone(&self) -> io::Result<Socket> {
        Ok(Socket { stream: self.stream.try_clone()?, flags: Arc::clone(&self.flags) })
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.stream.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        let _ = self.stream.shutdown(how);
        self.flags.sent.store(true, Release);
        Ok(())
    }
}
