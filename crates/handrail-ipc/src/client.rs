//! A client of the service, which starts it when none runs.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::{Home, LoginEnvironment};
use handrail_contract::{Reason, Receipt, Refusal, Reply, limits};
use handrail_core::Origin;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt as _, AsyncWriteExt as _, BufReader};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::connect;
use crate::wire::{
    Answer, Command, Introduction, ToService, refusal_reply, request_too_large, to_json, to_line,
};

/// Calls waiting for their answers. `None` once the service has gone.
type Waiting = Arc<Mutex<Option<HashMap<u64, oneshot::Sender<Value>>>>>;

pub struct Client {
    home: Home,
    introduction: Introduction,
    link: tokio::sync::Mutex<Option<Link>>,
    calls_made: AtomicU64,
    hung_up: CancellationToken,
}

#[derive(Clone)]
struct Link {
    lines: mpsc::UnboundedSender<Vec<u8>>,
    waiting: Waiting,
}

impl Client {
    /// Its sessions outlive it.
    pub fn for_command_line(home: Home, reach: handrail_desktop::SandboxAccess) -> Self {
        Self::new(home, Origin::CommandLine, reach)
    }

    /// Its sessions end with it.
    pub fn for_connection(home: Home, reach: handrail_desktop::SandboxAccess) -> Self {
        Self::new(home, Origin::Connection(crate::secrets::new_connection_id()), reach)
    }

    fn new(home: Home, origin: Origin, reach: handrail_desktop::SandboxAccess) -> Self {
        let introduction = Introduction { origin, reach, login: LoginEnvironment::of_this_process() };
        Self {
            home,
            introduction,
            link: None.into(),
            calls_made: AtomicU64::new(0),
            hung_up: CancellationToken::new(),
        }
    }

    /// Cancelling this token closes the connection at once, from any thread.
    pub fn hang_up_token(&self) -> CancellationToken {
        self.hung_up.clone()
    }

    /// Gives the service's reply, or one that says why there is none. A lost call is never sent again.
    pub async fn call(&self, command: Command, cancelled: &CancellationToken) -> Value {
        if let Command::Stable(lasting) = &command {
            return connect::ask(&self.home, lasting)
                .await
                .unwrap_or_else(|refusal| to_json(&Reply::from(refusal)));
        }
        let is_act = command.is_act();
        let id = self.calls_made.fetch_add(1, Ordering::Relaxed);
        let line = to_line(&ToService::Call { id, command });
        let link =
            if line.len() > limits::REQUEST_BYTES { Err(request_too_large()) } else { self.link().await };
        let link = match link {
            Ok(link) => link,
            Err(refusal) => return to_json(&refusal_reply(is_act, refusal)),
        };
        let (answered, mut answer) = oneshot::channel();
        link.waiting.lock().as_mut().map(|waiting| waiting.insert(id, answered));
        let _ = link.lines.send(line);
        let answer = match cancelled.run_until_cancelled(&mut answer).await {
            Some(answer) => answer,
            None => {
                let _ = link.lines.send(to_line(&ToService::Cancel { id }));
                answer.await
            }
        };
        answer.unwrap_or_else(|_| {
            let reason = if is_act { Reason::OutcomeUnknown } else { Reason::ControllerLost };
            let mut reply = Reply::from(reason.because("the service ended before it answered"));
            reply.receipt = is_act.then(Receipt::unknown);
            to_json(&reply)
        })
    }

    async fn link(&self) -> Result<Link, Refusal> {
        let mut current = self.link.lock().await;
        if let Some(link) = current.as_ref().filter(|link| link.waiting.lock().is_some()) {
            return Ok(link.clone());
        }
        let stream = connect::connect(&self.home).await?;
        Ok(current.insert(self.open(stream)).clone())
    }

    fn open(&self, stream: handrail_os::local::ClientEnd) -> Link {
        let (reader, mut writer) = tokio::io::split(stream);
        let (lines, mut to_write) = mpsc::unbounded_channel::<Vec<u8>>();
        let _ = lines.send(to_line(&self.introduction));
        let link = Link { lines, waiting: Arc::new(Mutex::new(Some(HashMap::new()))) };
        let (waiting, hung_up) = (link.waiting.clone(), self.hung_up.clone());
        tokio::spawn(async move {
            let write = async {
                while let Some(line) = to_write.recv().await
                    && writer.write_all(&line).await.is_ok()
                {}
            };
            let read = async {
                let mut answers = BufReader::new(reader).lines();
                while let Ok(Some(line)) = answers.next_line().await
                    && let Ok(Answer { id, reply }) = serde_json::from_str(&line)
                {
                    let caller = waiting.lock().as_mut().and_then(|waiting| waiting.remove(&id));
                    caller.map(|caller| caller.send(reply));
                }
            };
            tokio::select! { () = write => {}, () = read => {}, () = hung_up.cancelled() => {} }
            waiting.lock().take();
        });
        link
    }
}
