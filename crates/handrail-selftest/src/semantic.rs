//! Actions through accessibility.

use handrail_contract::Reason;
use handrail_desktop::ActionOutcome;

use crate::Finding;
use crate::scratch::Event;
use crate::stage::{Stage, deadline, in_words, require};

pub(crate) const NOTE: &str = "né 你好";

pub(crate) fn press(stage: &mut Stage) -> Finding {
    let sent = stage.accessibility.press(&stage.button()?, &deadline(), &mut || Ok(())).map_err(in_words)?;
    require(sent == ActionOutcome::Answered, "the press was not answered")?;
    stage.hear(Event::Pressed, "the button was not pressed")?;
    Ok("the window says that its button was pressed")
}

pub(crate) fn text(stage: &mut Stage) -> Finding {
    let (note, access, (start, end)) = (stage.note()?, &stage.accessibility, NOTE.split_at("né".len()));
    let _ = access.replace(&note, start, &deadline(), &mut || Ok(())).map_err(in_words)?;
    let _ = access.append(&note, end, &deadline(), &mut || Ok(())).map_err(in_words)?;
    stage.hear(Event::Text(NOTE.into()), "the field did not get the text")?;
    require(access.value(&note, &deadline()).map_err(in_words)? == NOTE, "another text was read back")?;
    Ok("it is set, appended to, and read back")
}

/// The press that follows shows that nothing came before it.
pub(crate) fn no_permit(stage: &mut Stage) -> Finding {
    let refused = stage
        .accessibility
        .replace(&stage.note()?, "sent", &deadline(), &mut || Err(Reason::UserStopped.into()));
    require(refused == Err(Reason::UserStopped.into()), "an action went on without its permit")?;
    press(stage)?;
    require(
        stage.accessibility.value(&stage.note()?, &deadline()).map_err(in_words)? == NOTE,
        "the refused text arrived",
    )?;
    Ok("an action that is fenced sends nothing")
}
