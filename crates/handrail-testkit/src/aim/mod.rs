//! The aim campaign: random batches on generated pages and forms, whose own records say what each step reached.

mod application;
mod judge;
mod office;
mod scene;
mod tasks;

use std::path::Path;

use self::application::RunningApplication;
use self::judge::Judge;
pub use self::judge::Tally;
pub use self::scene::Toolkit;

/// How many batches are run on one scene.
const BATCHES_PER_SCENE: usize = 8;

/// Runs at least this many steps in one application, on an isolated desktop, and counts how they went.
pub fn run(binary: &Path, toolkit: Toolkit, steps: usize, seed: u64) -> Tally {
    let mut random = fastrand::Rng::with_seed(seed.wrapping_mul(8).wrapping_add(toolkit as u64));
    let mut running = RunningApplication::start(binary, toolkit);
    let mut judge = Judge::new(toolkit);
    let mut number = 0;
    while judge.tally.steps < steps {
        number += 1;
        let scene = scene::generate(toolkit, &mut random.fork());
        let mut random = random.fork();
        judge.begin_scene(number, &running.show(&scene, number));
        for _ in 0..BATCHES_PER_SCENE {
            let steps = match toolkit {
                Toolkit::Office => office::generate_batch(&mut random),
                _ => {
                    let latest = &running.agent.latest;
                    let window = latest.window("Scenes")["id"].clone();
                    let launched = latest.find_window("Mousepad").map(|window| window["id"].clone());
                    let pad = judge.position_of("Pad");
                    let around = tasks::Surroundings { toolkit, window, launched, pad };
                    tasks::generate_batch(&scene, &around, &mut random)
                }
            };
            let reply = running.act(steps.iter().map(|step| step.action.clone()).collect());
            // After a fault, a panel or a dialog may have been left open.
            let went_well = match running.report() {
                Some(report) => judge.judge_batch(&steps, &reply, &report, || running.observe()),
                None => judge.count_silence(&steps, &reply),
            };
            if !went_well {
                running.keep_picture(&format!("{toolkit:?}-{seed}-{number}"));
                running = RunningApplication::start(binary, toolkit);
                break;
            }
        }
    }
    judge.tally
}
