//! The threads that run the reactors' errands.
//!
//! A dispatcher does what is quick. Hashing a password, asking control and compiling each have a
//! thread of their own, so that none of them holds up anything else.

mod guesses;
mod hasher;
mod passwords;
mod spender;

use crate::{
    errand::{Errand, Finding, Report},
    reactor::{Job, Reply},
    remote::Remote,
    threads,
};
use carom_table::{Compiler, Uncompiled};
use crossbeam_channel::{Receiver, Sender, select, unbounded};
use passwords::Passwords;
use spender::Spender;

/// Each reactor bounds what it sends. Without a `remote`, no limited click can be spent.
pub fn start(remote: Option<Remote>) -> Sender<Job> {
    let (sender, jobs) = unbounded();
    threads::spawn("errands", move || dispatch(&jobs, remote));
    sender
}

struct Dispatcher {
    passwords: Passwords,
    spender: Option<Spender>,
    compiler: Sender<(Uncompiled, Reply)>,
}

fn dispatch(jobs: &Receiver<Job>, remote: Option<Remote>) {
    let (passwords, checked) = Passwords::start();
    let (compiler, uncompiled) = unbounded();
    threads::spawn("compiler", move || compile_each(&uncompiled));
    let mut dispatcher = Dispatcher { passwords, spender: remote.map(Spender::start), compiler };
    threads::run_in_gaps();
    loop {
        select! {
            recv(jobs) -> job => match job {
                Ok(job) => dispatcher.run(job),
                Err(_) => return,
            },
            recv(checked) -> it => dispatcher.passwords.settle(it.expect("its thread lives on")),
        }
    }
}

impl Dispatcher {
    fn run(&mut self, Job { errand, reply }: Job) {
        match errand {
            Errand::Compile(expressions) => _ = self.compiler.send((expressions, reply)),
            Errand::CheckPassword(guess) => self.passwords.check(guess, reply),
            Errand::SpendClick(spending) => match &self.spender {
                _ if spending.agent.as_deref().is_some_and(is_known_bot) => {
                    reply.find(Finding::Bot)
                }
                Some(spender) => spender.spend(spending, reply),
                None => reply.find(Finding::Unavailable),
            },
        }
    }
}

fn compile_each(queue: &Receiver<(Uncompiled, Reply)>) {
    threads::run_in_gaps();
    let mut compiler = Compiler::default();
    for (expressions, reply) in queue {
        reply.send(Report::Compiled(compiler.compile(expressions)));
    }
}

/// Reports count a request with no agent as a bot's, but no preview or scanner comes without one.
fn is_known_bot(agent: &[u8]) -> bool {
    !agent.is_empty() && carom_agent::is_bot(&String::from_utf8_lossy(agent))
}
