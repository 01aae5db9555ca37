//! A disk that is nearly full.

use std::path::PathBuf;
use std::process::Command;

use rustix::process::{Pid, Resource, Rlimit, prlimit};
use shinchaku_tests::{Process, Shinchaku};

/// Enough to open the database and to ask for a poll.
const ROOM: u64 = 1 << 20;

pub(crate) enum Disk {
    /// A small file system with the database and the data folder on it.
    Mounted(PathBuf),
    /// A limit on the size of each file, which needs no privilege.
    Limited,
}

impl Disk {
    /// A file system where one may be mounted, and else a limit.
    pub(crate) fn under(shinchaku: &Shinchaku) -> Disk {
        let folder = shinchaku.path("database");
        let mount = Command::new("mount").args(["-t", "tmpfs", "-o", "size=32m", "tmpfs"]).arg(&folder).output();
        if !mount.is_ok_and(|mount| mount.status.success()) {
            eprintln!("no tmpfs can be mounted here, so a limit on file sizes stands in for it");
            return Disk::Limited;
        }
        let disk = Disk::Mounted(folder.clone());
        std::fs::create_dir(folder.join("data")).unwrap();
        std::os::unix::fs::symlink(folder.join("data"), shinchaku.path("data")).unwrap();
        disk
    }

    /// Leaves little room, and returns the command as it must be run to feel that.
    pub(crate) fn fill(&self, mut command: Command) -> Command {
        if let Disk::Mounted(folder) = self {
            let mut ballast = std::fs::File::create(folder.join("ballast")).unwrap();
            let full = std::io::copy(&mut std::io::repeat(1), &mut ballast).unwrap_err();
            assert_eq!(full.kind(), std::io::ErrorKind::StorageFull);
            ballast.set_len(ballast.metadata().unwrap().len() - ROOM).unwrap();
            return command;
        }
        // With the signal ignored, a write past the limit fails as it does on a full disk.
        let script = format!("trap '' XFSZ; ulimit -S -f {}; exec \"$0\" \"$@\"", ROOM / 1024);
        let inner = std::mem::replace(&mut command, Command::new("bash"));
        command.arg("-c").arg(script).arg(inner.get_program()).args(inner.get_args());
        for (name, value) in inner.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    /// Makes room again, also for a server that runs.
    pub(crate) fn free(&self, server: Option<&Process>) {
        match (self, server) {
            (Disk::Mounted(folder), _) => std::fs::remove_file(folder.join("ballast")).unwrap(),
            (Disk::Limited, Some(server)) => {
                let most = rustix::process::getrlimit(Resource::Fsize).maximum;
                let pid = Pid::from_raw(server.id().try_into().unwrap()).unwrap();
                prlimit(Some(pid), Resource::Fsize, Rlimit { current: most, maximum: most }).unwrap();
            }
            (Disk::Limited, None) => {}
        }
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        if let Disk::Mounted(folder) = self {
            let _ = Command::new("umount").arg("--lazy").arg(folder).status();
        }
    }
}
