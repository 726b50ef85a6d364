//! How a datagram gets to the reactor that has its connection, in this engine or in one that is
//! being replaced: through a Unix socket in the engine's directory, named after that reactor.
//!
//! A message is the local and the remote address as text, a line feed, and the datagram.

use crate::{
    limits::PASSED_ON_MAX,
    transport::quic::{Datagram, Home, Path},
};
use std::{
    collections::{HashSet, VecDeque},
    fs::{self, File},
    io::{self, ErrorKind},
    os::{
        fd::{AsFd, AsRawFd, BorrowedFd},
        unix::net::UnixDatagram,
    },
    path::PathBuf,
    time::Duration,
};

const DIRECTORY: &str = "inboxes";
/// Anyone can send datagrams that name unknown reactors, so those must not each cost a listing.
const LIST_EVERY_MS_MIN: u64 = 20;

pub struct Inbox {
    pub home: Home,
    /// How many reactors its engine has.
    reactors: usize,
    socket: UnixDatagram,
    /// A socket's path has at most 107 bytes, so it is reached through the open directory.
    directory: File,
    /// The inboxes that were in the directory when it was last listed.
    known: HashSet<Home>,
    list_again_ms: u64,
    /// Messages for inboxes that were full. The kernel's default is room for ten.
    unsent: VecDeque<(Home, Vec<u8>)>,
}

impl Inbox {
    /// One for each reactor of a new engine. Those that killed engines have left are removed.
    pub fn open_all(data: &std::path::Path, reactors: usize) -> io::Result<Vec<Self>> {
        let path = data.join(DIRECTORY);
        fs::create_dir_all(&path)?;
        let engine = getrandom::u32()?;
        let open = |reactor| {
            let home = Home { engine, reactor };
            let directory = File::open(&path)?;
            let socket = UnixDatagram::bind(path_in(&directory, Some(home)))?;
            socket.set_nonblocking(true)?;
            let known = HashSet::new();
            Ok(Self {
                home,
                reactors,
                socket,
                directory,
                known,
                list_again_ms: 0,
                unsent: VecDeque::new(),
            })
        };
        let directory = File::open(&path)?;
        remove_abandoned(&directory)?;
        let has_predecessor = list(&directory)?.next().is_some();
        let inboxes = (0..reactors as u16).map(open).collect();
        // A predecessor must know of them before they have connections, which it would take for dead.
        if has_predecessor {
            std::thread::sleep(Duration::from_millis(2 * LIST_EVERY_MS_MIN));
        }
        inboxes
    }

    /// The reactors of all engines that run in `data`.
    pub fn homes_in(data: &std::path::Path) -> io::Result<HashSet<Home>> {
        Ok(list(&File::open(data.join(DIRECTORY))?)?.collect())
    }

    pub fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }

    /// False only if the reactor at `home` surely has no connections.
    pub fn may_exist(&mut self, home: Home, now_ms: u64) -> bool {
        if home.engine == self.home.engine {
            return usize::from(home.reactor) < self.reactors;
        }
        if !self.known.contains(&home) && now_ms >= self.list_again_ms {
            let Ok(homes) = list(&self.directory) else { return true };
            self.known = homes.collect();
            self.list_again_ms = now_ms + LIST_EVERY_MS_MIN;
        }
        self.known.contains(&home)
    }

    /// Queues a datagram for [`Inbox::flush`].
    pub fn pass_on(&mut self, home: Home, path: Path, datagram: &[u8]) {
        if self.unsent.len() == PASSED_ON_MAX {
            self.unsent.pop_front();
        }
        let head = format!("{} {}\n", path.local, path.remote);
        self.unsent.push_back((home, [head.as_bytes(), datagram].concat()));
    }

    /// What is for a reactor that has ended is dropped. Once its whole engine has, the
    /// client's next datagram draws a reset.
    pub fn flush(&mut self) {
        let mut full = Vec::new();
        self.unsent.retain(|(home, message)| {
            if full.contains(home) {
                return true;
            }
            let path = path_in(&self.directory, Some(*home));
            match self.socket.send_to(message, &path).map_err(|error| error.kind()) {
                Err(ErrorKind::WouldBlock) => full.push(*home),
                Err(ErrorKind::NotFound | ErrorKind::ConnectionRefused) => {
                    let _ = fs::remove_file(path);
                    self.known.remove(home);
                }
                _ => {}
            }
            full.contains(home)
        });
    }

    pub fn has_unsent(&self) -> bool {
        !self.unsent.is_empty()
    }

    /// False once the inbox is empty.
    pub fn receive(&self, buffer: &mut [u8], take: impl FnOnce(Datagram<'_>)) -> bool {
        let Ok(bytes) = self.socket.recv(buffer) else { return false };
        if let Some(datagram) = decode(&buffer[..bytes]) {
            take(datagram);
        }
        true
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        let _ = fs::remove_file(path_in(&self.directory, Some(self.home)));
    }
}

fn decode(message: &[u8]) -> Option<Datagram<'_>> {
    let (head, rest) = message.split_at(memchr::memchr(b'\n', message)?);
    let (local, remote) = str::from_utf8(head).ok()?.split_once(' ')?;
    let path = Path { local: local.parse().ok()?, remote: remote.parse().ok()? };
    Some(Datagram { path, bytes: &rest[1..], is_passed_on: true })
}

fn path_in(directory: &File, home: Option<Home>) -> PathBuf {
    let name = home.map(|home| format!("{:08x}-{}", home.engine, home.reactor));
    format!("/proc/self/fd/{}/{}", directory.as_raw_fd(), name.unwrap_or_default()).into()
}

fn list(directory: &File) -> io::Result<impl Iterator<Item = Home> + use<>> {
    let home_of = |entry: fs::DirEntry| {
        let name = entry.file_name();
        let (engine, reactor) = name.to_str()?.split_once('-')?;
        Some(Home { engine: u32::from_str_radix(engine, 16).ok()?, reactor: reactor.parse().ok()? })
    };
    Ok(fs::read_dir(path_in(directory, None))?.flatten().filter_map(home_of))
}

fn remove_abandoned(directory: &File) -> io::Result<()> {
    for path in list(directory)?.map(|home| path_in(directory, Some(home))) {
        let connected = UnixDatagram::unbound()?.connect(&path);
        if connected.is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused) {
            // Its engine may be ending just now, and have removed it.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}
