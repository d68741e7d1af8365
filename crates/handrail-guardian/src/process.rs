//! The guardian's threads: one listens to the service and trips the fence, one minds its silence, one sends input.

use std::collections::VecDeque;
use std::io::{BufRead as _, Write as _};
use std::sync::mpsc;

use handrail_contract::limits;
use handrail_desktop::{Deadline, Input, Result};

use crate::injector::Injector;
use crate::ledger::Ledger;
use crate::protocol::{Command, Job, Notice, SILENCE};

/// A revocation can overtake its job by a moment, and no more.
const REVOCATIONS_KEPT: usize = 256;

enum Task {
    Run(u64, Job, Deadline),
    Inspect(u64),
}

fn tell(notice: &Notice) {
    let line = serde_json::to_string(notice).expect("notices are plain data") + "\n";
    // A service that is gone is noticed by the listener.
    let _ = std::io::stdout().write_all(line.as_bytes());
}

/// Serves until the service closes standard input. Nothing is held when it returns, as far as the display allows.
pub fn serve(input: &mut dyn Input, ledger: Ledger) -> Result<()> {
    let ((tasks, queue), (heard, hearing)) = (mpsc::channel(), mpsc::channel());
    std::thread::spawn(move || listen(&tasks, &heard));
    std::thread::spawn(move || mind_silence(&hearing));
    input.listen_for_person(|| tell(&Notice::PersonActive))?;
    let mut injector = Injector::new(input, ledger)?;
    for task in queue {
        tell(&match task {
            Task::Run(number, job, deadline) => Notice::Finished(number, injector.run(number, job, deadline)),
            Task::Inspect(number) => Notice::Inspected(number, injector.inspect()),
        });
    }
    Ok(())
}

/// Gets the latest job's fence each time that the service speaks, and trips it when the service goes silent or away.
fn mind_silence(hearing: &mpsc::Receiver<Deadline>) {
    while let Ok(mut fence) = hearing.recv() {
        while let Ok(latest) = hearing.recv_timeout(SILENCE) {
            fence = latest;
        }
        fence.revoked.cancel();
    }
}

fn listen(tasks: &mpsc::Sender<Task>, heard: &mpsc::Sender<Deadline>) {
    let mut revoked = VecDeque::new();
    let (mut running_lease, mut fence) = (0, Deadline::after(limits::BATCH_MAX));
    for command in std::io::stdin().lock().lines().map_while(|line| serde_json::from_str(&line.ok()?).ok()) {
        let task = match command {
            Command::Run { lease, number, job } => {
                (running_lease, fence) = (lease, Deadline::after(limits::BATCH_MAX));
                Some(Task::Run(number, job, fence.clone()))
            }
            Command::Revoke { lease } => {
                revoked.truncate(REVOCATIONS_KEPT);
                revoked.push_front(lease);
                None
            }
            Command::Renew => {
                tell(&Notice::Alive);
                None
            }
            Command::Inspect { number } => Some(Task::Inspect(number)),
        };
        if revoked.contains(&running_lease) {
            fence.revoked.cancel();
        }
        if heard.send(fence.clone()).is_err() || task.is_some_and(|task| tasks.send(task).is_err()) {
            break;
        }
    }
    fence.revoked.cancel();
}
