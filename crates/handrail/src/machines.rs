//! The `machines` subcommand, with which a hub's operator manages the machines that join it.

use std::process::ExitCode;

use handrail_contract::{Grant, Machine, PoolStatus, Refusal, Registration};
use handrail_core::pool_of;
use handrail_ipc::Home;
use handrail_ipc::wire::{Command, CreatedInvite, MachineList};
use handrail_remote::protocol::{Invite, check_borrower};
use serde_json::Value;

use crate::access::call_service;
use crate::arguments::MachinesCommand;
use crate::output::Output;

/// Lists, invites, configures or revokes machines.
pub async fn run(command: Option<MachinesCommand>, home: Home, output: Output) -> ExitCode {
    let command = match command {
        None => Command::ListMachines,
        Some(MachinesCommand::Set { name, screen, isolated }) => Command::SetMachine {
            name,
            changes_screen: screen.is_some(),
            screen: screen.and_then(|level| level.0),
            isolated,
        },
        Some(MachinesCommand::Revoke { name }) => {
            return output.print_status(call_service(home, Command::RevokeMachine(name)).await, true);
        }
        Some(MachinesCommand::Invite { name, pool, url, proxy_cert, borrower, link }) => {
            let proxy_cert = proxy_cert.and_then(|file| std::path::absolute(file).ok());
            return match invite(home, Command::Invite { name, url, proxy_cert, pool }, borrower, link).await {
                Ok(reply) => output.print_result(reply, |created: &CreatedInvite| created.invite.clone()),
                Err(refusal) => output.print_refusal(refusal),
            };
        }
    };
    output.print_result(call_service(home, command).await, |list: &MachineList| {
        list.machines.iter().map(format_machine).collect::<Vec<_>>().join("\n")
    })
}

/// Has the service create an invite, and returns its reply with the borrower's name written into the invite.
async fn invite(
    home: Home,
    command: Command,
    borrower: Option<String>,
    as_link: bool,
) -> Result<Value, Refusal> {
    borrower.as_deref().map(check_borrower).transpose()?;
    let mut reply = call_service(home, command).await;
    if let Some(text) = reply["invite"].as_str() {
        let invite = Invite { borrower, ..text.parse()? };
        reply["invite"] = if as_link { invite.link() } else { invite.to_string() }.into();
    }
    Ok(reply)
}

/// Formats a machine's state and access levels for a person.
fn format_machine(machine: &Machine) -> String {
    let Some(level) = machine.level else { return format!("{}  this machine", machine.name) };
    if let Some(PoolStatus { workers, busy, free, queued, .. }) = machine.pool {
        return format!(
            "{}  pool: {workers} connected, {busy} busy, {free} free, {queued} queued",
            machine.name
        );
    }
    if pool_of(&machine.name).is_some() {
        let connection = if machine.connected == Some(true) { "connected" } else { "not connected" };
        let usage = if machine.quiescent == Some(true) { "idle" } else { "in use" };
        let room = if machine.desktops.is_empty() { ", takes no new session" } else { "" };
        return format!("  {}  {connection}, {usage}{room}", machine.name);
    }
    let state = match (machine.registration, machine.connected, machine.quiescent) {
        (Some(Registration::Invited), ..) => "invited".into(),
        (_, connected, quiescent) => format!(
            "registered, {}, {}",
            if connected == Some(true) { "connected" } else { "not connected" },
            if quiescent == Some(true) { "quiescent" } else { "not quiescent" },
        ),
    };
    let ceiling = machine.ceiling.map_or("not known yet".into(), format_grant);
    format!("{}  {state}\n  level: {}\n  its owner's ceiling: {ceiling}", machine.name, format_grant(level))
}

/// Formats the access that a grant allows for a person.
fn format_grant(grant: Grant) -> String {
    let screen = grant.screen.map_or("no screen".into(), |access| format!("screen at {access}"));
    format!("{screen}, {}isolated desktops", if grant.isolated { "" } else { "no " })
}
