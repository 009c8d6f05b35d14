//! The flags that take a search to disk or to a cluster, and the worker processes that `--processes` starts.

use super::{Error, ErrorKind, Exit, watchdog};
use puzl::Level;
use puzl::unstable::Cluster;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use tempfile::TempDir;

/// Tells a process that `--processes` started its number, the addresses of all, and the work directory's path.
const ROLE: &str = "PUZL_WORKER";
const ROLE_DIR: &str = "PUZL_WORKER_DIR";

const HEADING: &str = "Large searches";

// Not a doc comment, which clap would show as the description of each command.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct Large {
    /// Keep the states in files here, with a checkpoint that the same command goes on from
    #[arg(long, value_name = "DIR", help_heading = HEADING)]
    work_dir: Option<PathBuf>,
    /// Share the search among N processes on this machine
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256), conflicts_with = "hosts", help_heading = HEADING)]
    processes: Option<u16>,
    /// Share the search among the machines in FILE, one HOST:PORT to a line
    #[arg(long, value_name = "FILE", requires = "process", help_heading = HEADING)]
    hosts: Option<PathBuf>,
    /// With --hosts, be the machine at position K in the list, from 0
    #[arg(long, value_name = "K", requires = "hosts", help_heading = HEADING)]
    process: Option<usize>,
    /// With --hosts, listen at this address instead of this machine's line in the list
    #[arg(long, value_name = "IP:PORT", requires = "hosts", help_heading = HEADING)]
    listen: Option<SocketAddr>,
}

/// Where a command's searches run. Dropping it ends the processes that it started.
#[derive(Default)]
pub struct Site {
    dir: Option<PathBuf>,
    cluster: Option<Cluster>,
    /// A worker process ends when its standard input closes, so it cannot outlive this one, even if that is killed.
    workers: Vec<(Option<ChildStdin>, JoinHandle<()>)>,
    _temporary: Option<TempDir>,
}

impl Large {
    /// Whether any of the flags is given.
    pub fn is_used(&self) -> bool {
        self.work_dir.is_some() || self.processes.is_some() || self.hosts.is_some()
    }

    /// Reads the hosts or starts the worker processes. Each of those runs the same command on `puzzle`.
    pub fn start(&self, puzzle: &Path) -> Result<Site, Error> {
        let mut site = Site::default();
        if !self.is_used() {
            return Ok(site);
        }
        if let Some((cluster, dir)) = self.processes.and_then(|_| given_role()) {
            thread::spawn(|| {
                let _ = io::copy(&mut io::stdin(), &mut io::sink());
                std::process::exit(Exit::Interrupted as i32)
            });
            (site.cluster, site.dir) = (Some(cluster), Some(dir));
            return Ok(site);
        }
        let dir = match &self.work_dir {
            Some(dir) => dir.clone(),
            None => {
                let temporary = TempDir::with_prefix("puzl-").map_err(|error| {
                    Error::new(format!("cannot make a temporary directory: {error}"))
                        .with_help("give one with --work-dir")
                })?;
                site._temporary.insert(temporary).path().to_owned()
            }
        };
        if let (Some(file), Some(process)) = (&self.hosts, self.process) {
            let mut hosts = read_hosts(file, process)?;
            hosts[process] = self.listen.map_or_else(|| own_address(&hosts, process), Ok)?;
            site.cluster = Some(Cluster { hosts, process, lost: Arc::default() });
        } else if let Some(processes) = self.processes {
            if puzzle == Path::new("-") {
                return Err(Error::new("--processes needs the puzzle in a file, which each process can read"));
            }
            let error = |error| Error::new(format!("cannot start the workers: {error}")).with_kind(ErrorKind::Limit);
            site.launch(processes, &dir).map_err(error)?;
        }
        site.dir = Some(dir);
        Ok(site)
    }
}

impl Site {
    /// What gives the next level's search its place, if that is not in memory.
    pub fn placer(&self) -> impl FnOnce(Level) -> Level + use<> {
        let (dir, cluster) = (self.dir.clone(), self.cluster.clone());
        // Such a search takes a while to stop, and must see out its workers and its temporary files.
        dir.iter().for_each(|_| watchdog::disarm());
        |level| if let Some(dir) = dir { level.on_disk(dir, cluster) } else { level }
    }

    fn launch(&mut self, processes: u16, dir: &Path) -> io::Result<()> {
        // The system picks free ports. They are all held until then, so that they differ.
        let ports: Vec<_> =
            (0..processes).map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).collect::<io::Result<_>>()?;
        let hosts: Vec<_> = ports.into_iter().map(|port| port.local_addr()).collect::<io::Result<_>>()?;
        let addresses: Vec<_> = hosts.iter().map(SocketAddr::to_string).collect();
        let lost = Arc::new(AtomicBool::new(false));
        for process in 1..processes {
            let mut command = Command::new(std::env::current_exe()?);
            command
                .args(std::env::args_os().skip(1))
                .env(ROLE, format!("{process} {}", addresses.join(" ")))
                .env(ROLE_DIR, dir);
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
            let (leash, lost) = (child.stdin.take(), Arc::clone(&lost));
            let watch = move || {
                let _ = child.wait();
                lost.store(true, Relaxed);
            };
            self.workers.push((leash, thread::Builder::new().spawn(watch)?));
        }
        self.cluster = Some(Cluster { hosts, process: 0, lost });
        Ok(())
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        let watchers: Vec<_> = self.workers.drain(..).map(|(_leash, watcher)| watcher).collect();
        // A process that is frozen would never be seen out, so the wait is short.
        for _ in 0..500 {
            if watchers.iter().all(JoinHandle::is_finished) {
                break;
            }
            thread::sleep(std::time::Duration::from_millis(2));
        }
    }
}

fn given_role() -> Option<(Cluster, PathBuf)> {
    let role = std::env::var(ROLE).ok()?;
    let (process, hosts) = role.split_once(' ')?;
    let hosts: Vec<_> = hosts.split(' ').map(|host| host.parse().ok()).collect::<Option<_>>()?;
    let process = process.parse().ok().filter(|&process| process < hosts.len())?;
    Some((Cluster { hosts, process, lost: Arc::default() }, std::env::var_os(ROLE_DIR)?.into()))
}

/// A process's own line of the hosts, if those after it in the list, which connect to it, can reach it there.
fn own_address(hosts: &[SocketAddr], process: usize) -> Result<SocketAddr, Error> {
    let own = hosts[process];
    match hosts[process..].iter().find(|host| !host.ip().is_loopback()) {
        Some(other) if own.ip().is_loopback() => {
            let why =
                format!("process {process} would listen at the loopback address {own}, which {other} cannot reach");
            let help = "/etc/hosts often maps a machine's own name to 127.0.1.1; list its IP address instead, or add";
            Err(Error::new(why).with_help(format!("{help} --listen 0.0.0.0:{}", own.port())))
        }
        _ => Ok(own),
    }
}

fn read_hosts(file: &Path, process: usize) -> Result<Vec<SocketAddr>, Error> {
    let (name, bytes) = super::load::read_bytes(file)?;
    let text = puzl::unstable::decode_any_length(&name, &bytes)?;
    let mut hosts = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let host = line.split('#').next().unwrap_or_default().trim();
        if host.is_empty() {
            continue;
        }
        let bad = |why: &str| {
            let help = "each line is the HOST:PORT of one process, such as 127.0.0.1:7001";
            Error::new(format!("{name}, line {number}: cannot use `{host}`: {why}")).with_help(help)
        };
        match host.to_socket_addrs().map_err(|error| bad(&error.to_string()))?.min() {
            Some(address) if hosts.contains(&address) => return Err(bad("it is listed twice")),
            Some(address) if address.port() != 0 => hosts.push(address),
            _ => return Err(bad("it names no port to connect to")),
        }
    }
    match hosts.len() {
        0 => Err(Error::new(format!("{name} lists no hosts"))),
        count if process >= count => Err(Error::new(format!("--process must be from 0 to {} for {name}", count - 1))),
        _ => Ok(hosts),
    }
}
