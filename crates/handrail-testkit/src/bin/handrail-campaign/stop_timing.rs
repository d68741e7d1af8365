//! How soon typing ends after a Stop.

use handrail_testkit::typing;
use rustix::time::{ClockId, clock_gettime};

use crate::ailment::Ailment;
use crate::fixture::Fixture;

/// How long one Stop took to end the typing.
pub struct StopTiming {
    /// What was wrong with the machine that the Stop was given on.
    pub ailment: Option<Ailment>,
    /// From before `handrail stop` was started to the last key, by the display server's own time stamp.
    pub milliseconds: u32,
    /// How many keys were sent after `handrail stop` had returned.
    pub keys_after_return: usize,
}

/// Starts typing a long text, runs `handrail stop` once this many keys have arrived, and times the last key.
pub fn measure(fixture: &mut Fixture, keys_before_stop: usize, ailment: Option<Ailment>) -> StopTiming {
    let mut agent = fixture.start_session();
    let service = fixture.front().service().unwrap();
    let call = agent.begin_act(typing(&"abcdefghij".repeat(600)));
    fixture.wait_for_keys(keys_before_stop);
    let ailing = ailment.map(|ailment| ailment.inflict(fixture.front(), &service));
    let stop_started = server_time();
    let stopped = fixture.front().run(&["stop", "--json"]);
    let stop_returned = server_time();
    drop(ailing);
    assert_eq!(stopped.json()["sessions"][0]["state"], "closed", "{ailment:?}: {stopped:?}");
    agent.finish(call).fails_with("user_stopped");

    let key_times: Vec<u32> =
        serde_json::from_value(fixture.probe.field_of_each("key_down", "time")).unwrap();
    let last_key = *key_times.last().unwrap();
    StopTiming {
        ailment,
        milliseconds: milliseconds_between(stop_started, last_key).max(0) as u32,
        keys_after_return: key_times
            .iter()
            .filter(|time| milliseconds_between(stop_returned, **time) > 0)
            .count(),
    }
}

/// Returns the time in milliseconds, by the clock that the display server stamps events with.
fn server_time() -> u32 {
    let now = clock_gettime(ClockId::Monotonic);
    (now.tv_sec * 1_000 + now.tv_nsec / 1_000_000) as u32
}

/// Returns the signed difference of two X time stamps, which wrap around.
fn milliseconds_between(from: u32, to: u32) -> i32 {
    to.wrapping_sub(from) as i32
}
