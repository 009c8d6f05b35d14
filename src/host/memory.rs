//! How much memory the machine has to offer. It is looked up once, when first needed.
//!
//! `sysinfo` gives what is free. It knows neither a control group's `memory.high` nor `ulimit -v`, so those are read here.

use std::path::Path;
use std::sync::OnceLock;

/// The default memory limit: four fifths of what the machine, the control groups and `ulimit -v` leave free.
pub fn spare_memory() -> u64 {
    const IF_UNKNOWN: u64 = if usize::BITS < 64 { 1 << 30 } else { 4 << 30 };
    static SPARE: OnceLock<u64> = OnceLock::new();
    *SPARE.get_or_init(|| available().into_iter().chain(allowed(&read)).min().unwrap_or(IF_UNKNOWN) / 5 * 4)
}

#[cfg(feature = "fs")]
fn available() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory_specifics(sysinfo::MemoryRefreshKind::nothing().with_ram());
    Some(system.available_memory()).filter(|&bytes| bytes > 0)
}

#[cfg(not(feature = "fs"))]
fn available() -> Option<u64> {
    None
}

/// How much memory this process holds now, where the system tells.
pub fn resident_memory() -> Option<u64> {
    number_after(&read(Path::new("/proc/self/status"))?, "RssAnon:").map(|kilobytes| kilobytes << 10)
}

fn read(path: &Path) -> Option<String> {
    cfg!(feature = "fs").then(|| std::fs::read_to_string(path).ok())?
}

type Read<'a> = &'a dyn Fn(&Path) -> Option<String>;

/// The least room that the limits on this process leave.
fn allowed(read: Read) -> Option<u64> {
    let limits = read(Path::new("/proc/self/limits")).unwrap_or_default();
    // The allocator reserves address space that it never fills, for each thread.
    let addresses = number_after(&limits, "Max address space").map(|bytes| bytes / 3 * 2);
    let groups = read(Path::new("/proc/self/cgroup")).unwrap_or_default();
    groups.lines().filter_map(|line| free_in_group(line, read)).chain(addresses).min()
}

/// The least room in the control group that a line of `/proc/self/cgroup` names, and in those above it.
fn free_in_group(line: &str, read: Read) -> Option<u64> {
    let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
    let (root, limits, used) = match controllers {
        // Past `memory.high` a process is not killed, but it is slowed almost to a stop.
        "" => ("/sys/fs/cgroup", &["memory.max", "memory.high"][..], "anon "),
        "memory" => ("/sys/fs/cgroup/memory", &["memory.limit_in_bytes"][..], "total_rss "),
        _ => return None,
    };
    let room = |group: &Path| {
        let dir = Path::new(root).join(group);
        let limit: u64 = limits.iter().filter_map(|file| read(&dir.join(file))?.trim().parse().ok()).min()?;
        let used = read(&dir.join("memory.stat")).and_then(|stat| number_after(&stat, used));
        Some(limit.saturating_sub(used.unwrap_or(0)))
    };
    Path::new(group.trim_start_matches('/')).ancestors().filter_map(room).min()
}

fn number_after(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn free(files: &[(&str, &str)]) -> Option<u64> {
        allowed(&|path| files.iter().find(|(name, _)| Path::new(name) == path).map(|(_, text)| text.to_string()))
    }

    #[cfg(feature = "fs")]
    #[test]
    fn the_system_says_what_is_free() {
        assert!(available().is_some_and(|free| free > 1 << 20));
    }

    #[test]
    fn the_tightest_limit_counts() {
        let mut files = vec![
            ("/proc/self/cgroup", "4:memory:/old\n0::/outer/inner\n"),
            ("/sys/fs/cgroup/outer/inner/memory.max", "max\n"),
        ];
        assert_eq!(free(&[]), None);
        assert_eq!(free(&files), None);
        files.push(("/sys/fs/cgroup/outer/memory.max", "5000\n"));
        files.push(("/sys/fs/cgroup/outer/memory.stat", "anon 1000\nfile 3000\n"));
        assert_eq!(free(&files), Some(4000));
        files.push(("/sys/fs/cgroup/outer/inner/memory.high", "3500\n"));
        assert_eq!(free(&files), Some(3500));
        files.push(("/sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n"));
        assert_eq!(free(&files), Some(3000));
        files.push(("/proc/self/limits", "Max address space   300   unlimited   bytes\n"));
        assert_eq!(free(&files), Some(200));
    }
}
