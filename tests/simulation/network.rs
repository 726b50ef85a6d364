//! Messages between engines, the relay and control: lost, repeated and late.

use crate::{
    message::{Call, Message, Task},
    world::World,
};
use carom_engine::{
    Error,
    replica::{Event, Origin, Relayed},
    storage::Disk,
};
use carom_table::feed::{self, Answer, Poll};

const TIMEOUT_MS: u64 = 500;
/// How often a poll that is held looks for news.
const HOLD_MS: u64 = 30;
/// The engine that others may follow.
const RELAY: usize = 0;

fn call_failure(why: &str) -> Error {
    Error::Control(why.into())
}

impl World {
    pub fn begin_task(&mut self, engine: usize, delay_ms_max: u64, task: Task) {
        let process = self.engines[engine].running().id;
        let delay_ms = self.random.u64(..=delay_ms_max);
        self.send(delay_ms, Message::Task { engine, process, task });
    }

    pub fn receive(&mut self, message: Message) {
        match message {
            Message::Start(engine) => self.start_engine(engine),
            Message::Task { engine, process, task } => {
                if self.engines[engine].process.as_ref().is_some_and(|it| it.id == process) {
                    self.run_task(engine, task);
                }
            }
            Message::Poll(call) if call.to_relay => self.poll_relay(call),
            Message::Poll(call) => self.poll_control(call),
        }
    }

    fn is_unlucky(&mut self) -> bool {
        self.random.u32(..100) < self.network_faults_percent
    }

    /// The delays after which the copies of one message arrive: none, one or two.
    fn delays_ms(&mut self) -> Vec<u64> {
        let copies = if self.is_unlucky() { self.random.usize(..=2) } else { 1 };
        let delay_ms = |_| {
            let longest_ms = if self.is_unlucky() { 4 * TIMEOUT_MS } else { 20 };
            self.random.u64(1..longest_ms)
        };
        (0..copies).map(delay_ms).collect()
    }

    pub fn send_poll(&mut self, engine: usize, id: u64, mut poll: Poll) {
        // As through a relay that is too old to pass this on.
        poll.rewrites &= !self.is_unlucky();
        let process = self.engines[engine].running();
        let call = Call {
            engine,
            process: process.id,
            id,
            poll,
            to_relay: process.uses_relay,
            held_until_ms: None,
            is_counted: false,
        };
        self.deliver(&call, call.poll.wait_ms + TIMEOUT_MS, Err(call_failure("timed out")));
        for delay_ms in self.delays_ms() {
            self.send(delay_ms, Message::Poll(call.clone()));
        }
    }

    fn deliver(&mut self, call: &Call, delay_ms: u64, answer: Result<Answer, Error>) {
        let task = Task::Deliver(Event::Polled { id: call.id, answer });
        self.send(delay_ms, Message::Task { engine: call.engine, process: call.process, task });
    }

    fn reply(&mut self, call: &Call, answer: Answer) {
        for delay_ms in self.delays_ms() {
            self.deliver(call, delay_ms, Ok(answer.clone()));
        }
    }

    /// Returns whether the poll goes on waiting.
    fn hold(&mut self, call: &mut Call) -> bool {
        let is_held =
            *call.held_until_ms.get_or_insert(self.now_ms + call.poll.wait_ms) > self.now_ms;
        if is_held {
            self.send(HOLD_MS, Message::Poll(call.clone()));
        }
        is_held
    }

    fn poll_control(&mut self, mut call: Call) {
        if !self.is_control_up {
            return self.deliver(&call, 1, Err(call_failure("control is down")));
        }
        let name = call.process.to_string();
        if call.held_until_ms.is_none() {
            call.is_counted = self.control.begin_poll(&name, &call.poll, self.now_ms);
        }
        if !self.control.has_news(&call.poll) && self.hold(&mut call) {
            return;
        }
        if call.is_counted {
            self.control.followers.end_poll(&name, true, self.now_ms);
        }
        let answer = self.control.answer(&call.poll, self.now_ms);
        if matches!(answer, Answer::Foreign { .. }) {
            self.note(call.engine, "is refused as foreign");
        }
        self.reply(&call, answer);
    }

    fn poll_relay(&mut self, mut call: Call) {
        let Some(relay) = &self.engines[RELAY].process else {
            return self.deliver(&call, 1, Err(call_failure("the relay is down")));
        };
        let is_connected = relay.replica.status(self.now_ms).is_connected;
        match relay.replica.relay(&call.poll) {
            Relayed::Answer(answer) => self.reply(&call, answer),
            Relayed::Unknown => {
                let poll =
                    Poll { acknowledges: false, wait_ms: call.poll.wait_ms.min(100), ..call.poll };
                self.poll_control(Call { poll, to_relay: false, held_until_ms: None, ..call });
            }
            Relayed::NothingNew if self.hold(&mut call) => {}
            Relayed::NothingNew if is_connected => {
                self.reply(&call, Answer::Changes { stream: feed::header(), more: false });
            }
            Relayed::NothingNew => {
                self.deliver(&call, 1, Err(call_failure("the relay is cut off")))
            }
        }
    }

    /// What arrives, which may be cut short.
    pub fn download(&mut self, engine: usize, origin: Origin) -> Result<Vec<u8>, Error> {
        let (source, file) = if origin == Origin::Archive {
            let backup = self.backups.last();
            ("the archive", backup.map(|backup| backup.snapshot(&backup.position())))
        } else if self.engines[engine].running().uses_relay {
            let relay = self.engines[RELAY].process.as_ref();
            let storage = relay.filter(|it| it.replica.can_share_snapshot()).map(|it| &it.storage);
            ("the relay", storage.and_then(|storage| storage.disk().read(&storage.latest()?).ok()))
        } else {
            let store = &self.control.store;
            ("control", self.is_control_up.then(|| store.snapshot(&store.position())))
        };
        let mut file = file.ok_or_else(|| call_failure("no snapshot is to be had"))?;
        if self.is_unlucky() {
            file.truncate(self.random.usize(..=file.len()));
        }
        self.note(engine, &format!("downloads from {source}"));
        Ok(file)
    }
}
