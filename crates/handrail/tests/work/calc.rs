//! LibreOffice Calc.

use std::process::Command;

use handrail_testkit::CommandOutput;
use serde_json::json;

use crate::isolated_and_attached;

#[test]
fn a_table_and_its_sum_are_entered_read_back_and_saved_as_xlsx() {
    for mut instance in isolated_and_attached() {
        let no_greetings = include_str!("../../../handrail-sandbox/src/linux/presets/libreoffice.xcu");
        instance.write_owner_settings(".config/libreoffice/4/user/registrymodifications.xcu", no_greetings);
        let mut agent = instance.open_app("libreoffice --calc --norestore", "table \"Sheet");
        let sheet = agent.latest.element("table \"Sheet");
        let table = "Item\tCost\nTea\t3\nCrème\t4.5\nTotal\t=SUM(C3:C4)\n";
        agent
            .act(json!([
                {"action": "click", "name": "B2"},
                {"action": "type", "text": table, "expect": {"name": "C5", "value": "7.5"}},
            ]))
            .ok();
        let observed = agent.observe(json!({"read": sheet, "cells": "B2:C5"})).ok();
        assert_eq!(
            observed.json["observation"]["cells"],
            json!([["Item", "Cost"], ["Tea", "3"], ["Crème", "4.5"], ["Total", "7.5"]])
        );
        assert!(
            observed.line("cell \"B4\"").ends_with("value=\"Crème\"")
                && !observed.tree.contains("partial tree"),
            "{observed:?}"
        );

        agent
            .act(json!([
                {"action": "click", "name": "Save", "expect": {"title": "Save"}},
                {"action": "key", "keys": "ctrl+a"},
                {"action": "type", "text": "costs.xlsx\n", "expect": {"title": "Confirm"}},
                {"action": "key", "keys": "alt+u", "expect": {"title": "costs.xlsx"}},
            ]))
            .ok();
        let workbook = instance.write("costs.xlsx", instance.read_saved_file(&mut agent, "costs.xlsx"));
        let mut unzip = Command::new("/usr/bin/python3");
        assert_eq!(
            CommandOutput::capture(
                unzip.args(["-m", "zipfile", "-e"]).arg(&workbook).arg(instance.scratch.path()),
                b""
            )
            .status,
            0
        );
        let part = |name: &str| std::fs::read_to_string(workbook.with_file_name("xl").join(name)).unwrap();
        let last_cell = part("worksheets/sheet1.xml").split("<c r=").last().unwrap().to_owned();
        assert!(
            last_cell.starts_with("\"C5\"") && last_cell.contains("SUM(C3:C4)</f><v>7.5</v>"),
            "{last_cell}"
        );
        assert!(part("sharedStrings.xml").contains(">Crème<"));
    }
}
