//! Safe calls on one accessibility element. Each is a message to its application, and has a time-out.

use std::ptr::NonNull;

use handrail_desktop::{ActionOutcome, Rect, Window};
use objc2_application_services::{
    AXCopyMultipleAttributeOptions, AXError, AXUIElement, AXValue, AXValueType,
};
use objc2_core_foundation::{
    CFArray, CFBoolean, CFNumber, CFRange, CFRetained, CFString, CFType, CFURL, CGPoint, CGSize, Type as _,
};

use crate::space::Space;

/// Without it, a hung application keeps each call for six seconds.
const MESSAGE_SECONDS: f32 = 1.0;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Ax(CFRetained<AXUIElement>);

// SAFETY: it is only a name for something in another process. It never changes, and its calls are messages.
unsafe impl Send for Ax {}

/// An attribute's value. One that is missing, or of another type, reads as nothing.
#[derive(Default)]
pub(crate) struct Value(Option<CFRetained<CFType>>);

/// For the calls that hand over a new reference.
fn copied<T: objc2_core_foundation::Type>(
    copy: impl FnOnce(NonNull<*const T>) -> AXError,
) -> Result<CFRetained<T>, AXError> {
    let mut value = std::ptr::null();
    match (copy(NonNull::from(&mut value)), NonNull::new(value.cast_mut())) {
        // SAFETY: a call with Copy in its name gives its caller the reference.
        (AXError::Success, Some(value)) => Ok(unsafe { CFRetained::from_raw(value) }),
        (AXError::Success, None) => Err(AXError::NoValue),
        (error, _) => Err(error),
    }
}

/// Any error but the time-out means that there is no such thing.
pub(crate) fn in_time<T>(answer: Result<T, AXError>) -> Result<Option<T>, AXError> {
    match answer {
        Err(AXError::CannotComplete) => Err(AXError::CannotComplete),
        other => Ok(other.ok()),
    }
}

fn values_in(list: &CFArray) -> Vec<Value> {
    // SAFETY: accessibility's lists hold only Core Foundation's objects.
    unsafe { list.cast_unchecked::<CFType>() }.iter().map(|item| Value(Some(item))).collect()
}

fn sent(answer: AXError) -> ActionOutcome {
    match answer {
        AXError::Success => ActionOutcome::Answered,
        // The time-out, as when a press opens a modal dialog.
        AXError::CannotComplete => ActionOutcome::Unanswered,
        _ => ActionOutcome::Declined,
    }
}

impl Ax {
    pub fn application(pid: u32) -> Self {
        static TIME_OUT: std::sync::Once = std::sync::Once::new();
        // SAFETY: they take only numbers. On the system-wide element, the time-out holds for the whole process.
        unsafe {
            TIME_OUT.call_once(|| _ = AXUIElement::new_system_wide().set_messaging_timeout(MESSAGE_SECONDS));
            Self(AXUIElement::new_application(pid as i32))
        }
    }

    /// No public call ties the window server's id to an element, so it is the only window, or sheet, with that frame,
    /// and among several, with that title.
    pub fn window(window: &Window, space: Space) -> Result<Option<Self>, AXError> {
        let windows = Self::application(window.key.pid).list("AXWindows")?;
        let with_frame = |candidates: Vec<Self>| {
            let mut found = Vec::new();
            for candidate in candidates {
                let frame = in_time(candidate.get_all(["AXPosition", "AXSize"]))?
                    .and_then(|[at, size]| frame_of(&at, &size, space));
                found.extend((frame == Some(window.surface.frame)).then_some(candidate));
            }
            Ok(found)
        };
        let mut found = with_frame(windows.clone())?;
        if found.is_empty() {
            found = with_frame(
                windows.iter().filter_map(|it| it.sheet().transpose()).collect::<Result<_, _>>()?,
            )?;
        }
        if found.len() > 1 {
            found.retain(|it| {
                it.get("AXTitle").is_ok_and(|title| title.text().as_ref() == Some(&window.title))
            });
        }
        Ok(found.pop().filter(|_| found.is_empty()))
    }

    /// The modal dialog that hangs from this window.
    pub fn sheet(&self) -> Result<Option<Self>, AXError> {
        for child in self.list("AXChildren")?.into_iter().rev() {
            if in_time(child.get("AXRole"))?.and_then(|role| role.text()).as_deref() == Some("AXSheet") {
                return Ok(Some(child));
            }
        }
        Ok(None)
    }

    /// Fails only if the application does not answer, which must not pass for an empty list.
    pub fn list(&self, attribute: &'static str) -> Result<Vec<Self>, AXError> {
        Ok(in_time(self.get(attribute))?.unwrap_or_default().elements())
    }

    /// A cell's text is often its first child's. A secure field's is never asked for.
    pub fn text(&self) -> Option<String> {
        let own = |element: &Self| {
            let [role, subrole] =
                element.get_all(["AXRole", "AXSubrole"]).ok()?.map(|it| it.text().unwrap_or_default());
            (!crate::roles::is_secure(&role, &subrole)).then(|| element.get("AXValue").ok()?.text())?
        };
        own(self).or_else(|| own(self.list("AXChildren").ok()?.first()?))
    }

    pub fn get(&self, attribute: &'static str) -> Result<Value, AXError> {
        // SAFETY: it writes only the reference.
        copied(|value| unsafe { self.0.copy_attribute_value(&CFString::from_static_str(attribute), value) })
            .map(|it| Value(Some(it)))
    }

    /// In one message.
    pub fn get_all<const N: usize>(&self, attributes: [&'static str; N]) -> Result<[Value; N], AXError> {
        let names = CFArray::from_retained_objects(&attributes.map(CFString::from_static_str));
        // SAFETY: the list holds strings. With no option set, what is missing has a placeholder.
        let values = copied(|it| unsafe {
            self.0.copy_multiple_attribute_values(names.as_opaque(), AXCopyMultipleAttributeOptions(0), it)
        })?;
        values_in(&values).try_into().map_err(|_| AXError::Failure)
    }

    pub fn cell(&self, row: i32, column: i32) -> Option<Self> {
        let (name, place) = (
            CFString::from_static_str("AXCellForColumnAndRow"),
            CFArray::from_retained_objects(&[column, row].map(CFNumber::new_i32)),
        );
        // SAFETY: this attribute takes a list of those two numbers.
        Value(copied(|value| unsafe { self.0.copy_parameterized_attribute_value(&name, &place, value) }).ok())
            .element()
    }

    pub fn can_set(&self, attribute: &'static str) -> bool {
        let mut can = 0;
        // SAFETY: it writes only the flag.
        let answer = unsafe {
            self.0.is_attribute_settable(&CFString::from_static_str(attribute), NonNull::from(&mut can))
        };
        answer == AXError::Success && can != 0
    }

    pub fn actions(&self) -> Vec<String> {
        // SAFETY: it writes only the reference.
        let names = copied(|names| unsafe { self.0.copy_action_names(names) });
        names.iter().flat_map(|names| values_in(names)).filter_map(|name| name.text()).collect()
    }

    pub fn perform(&self, action: &'static str) -> ActionOutcome {
        // SAFETY: it takes only a string.
        sent(unsafe { self.0.perform_action(&CFString::from_static_str(action)) })
    }

    pub fn set(&self, attribute: &'static str, value: &CFType) -> ActionOutcome {
        // SAFETY: a value of the wrong type is answered with an error.
        sent(unsafe { self.0.set_attribute_value(&CFString::from_static_str(attribute), value) })
    }

    pub fn put_caret_at(&self, location: isize) -> ActionOutcome {
        let mut range = CFRange { location, length: 0 };
        // SAFETY: the type is that of what it points to, and it is copied.
        let range = unsafe { AXValue::new(AXValueType::CFRange, NonNull::from(&mut range).cast()) };
        range.map_or(ActionOutcome::Declined, |range| self.set("AXSelectedTextRange", &range))
    }
}

impl Value {
    fn as_a<T: objc2_core_foundation::ConcreteType>(&self) -> Option<&T> {
        self.0.as_ref()?.downcast_ref()
    }

    pub fn text(&self) -> Option<String> {
        let address = || Some(self.as_a::<CFURL>()?.string().to_string());
        self.as_a::<CFString>()
            .map(CFString::to_string)
            .or_else(address)
            .or_else(|| self.number().map(|it| it.to_string()))
    }

    pub fn number(&self) -> Option<f64> {
        self.as_a::<CFNumber>().and_then(CFNumber::as_f64).or(self.flag().map(f64::from))
    }

    pub fn flag(&self) -> Option<bool> {
        self.as_a::<CFBoolean>().map(CFBoolean::as_bool)
    }

    pub fn element(&self) -> Option<Ax> {
        self.as_a::<AXUIElement>().map(|element| Ax(element.retain()))
    }

    pub fn elements(&self) -> Vec<Ax> {
        self.as_a::<CFArray>().into_iter().flat_map(values_in).filter_map(|item| item.element()).collect()
    }
}

pub(crate) fn frame_of(position: &Value, size: &Value, space: Space) -> Option<Rect> {
    let (mut corner, mut extent) = (CGPoint::default(), CGSize::default());
    // SAFETY: each writes only if the value has the type that is named, which is the type of what it points to.
    let has_both = unsafe {
        position.as_a::<AXValue>()?.value(AXValueType::CGPoint, NonNull::from(&mut corner).cast())
            && size.as_a::<AXValue>()?.value(AXValueType::CGSize, NonNull::from(&mut extent).cast())
    };
    has_both.then(|| space.rect([corner.x, corner.y, extent.width, extent.height]))
}
