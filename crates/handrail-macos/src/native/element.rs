//! Safe wrappers for the calls on one accessibility element. Each is a message to its application, and has a time-out.

use std::ptr::NonNull;

use handrail_desktop::{ActionOutcome, Rect, Window};
use objc2_application_services::{
    AXCopyMultipleAttributeOptions, AXError, AXUIElement, AXValue, AXValueType,
};
use objc2_core_foundation::{
    CFArray, CFBoolean, CFNumber, CFRange, CFRetained, CFString, CFType, CFURL, CGPoint, CGSize, Type as _,
};

use crate::coordinates::CoordinateSpace;

/// The time-out of each message. Without it, a hung application blocks each call for six seconds.
const MESSAGE_TIMEOUT_SECONDS: f32 = 1.0;

/// A reference to an accessibility element in another process.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct AxElement(CFRetained<AXUIElement>);

// SAFETY: it is only a name for something in another process. It never changes, and its calls are messages.
unsafe impl Send for AxElement {}

/// An attribute's value. One that is missing, or of another type, reads as `None`.
#[derive(Default)]
pub(crate) struct AttributeValue(Option<CFRetained<CFType>>);

/// Makes a call that returns a new reference through a pointer, and takes ownership of that reference.
fn take_copy<T: objc2_core_foundation::Type>(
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

/// Keeps a time-out as an error, and turns any other error into `None`, since it means that there is no such thing.
pub(crate) fn unless_missing<T>(answer: Result<T, AXError>) -> Result<Option<T>, AXError> {
    match answer {
        Err(AXError::CannotComplete) => Err(AXError::CannotComplete),
        other => Ok(other.ok()),
    }
}

/// Returns the items of an array that accessibility returned.
fn array_values(list: &CFArray) -> Vec<AttributeValue> {
    // SAFETY: accessibility's lists hold only Core Foundation's objects.
    unsafe { list.cast_unchecked::<CFType>() }.iter().map(|item| AttributeValue(Some(item))).collect()
}

/// Classifies the result of a call that changes something.
fn to_outcome(answer: AXError) -> ActionOutcome {
    match answer {
        AXError::Success => ActionOutcome::Answered,
        // The time-out, as when a press opens a modal dialog.
        AXError::CannotComplete => ActionOutcome::Unanswered,
        _ => ActionOutcome::Declined,
    }
}

/// Describes an accessibility error by its code, as the cause of a refusal.
pub(crate) fn describe_error(error: AXError) -> String {
    format!("AXError {}", error.0)
}

impl AxElement {
    /// Returns the root element of the application with this pid.
    pub fn application(pid: u32) -> Self {
        static SET_TIMEOUT: std::sync::Once = std::sync::Once::new();
        // SAFETY: they take only numbers. On the system-wide element, the time-out holds for the whole process.
        unsafe {
            SET_TIMEOUT.call_once(|| {
                _ = AXUIElement::new_system_wide().set_messaging_timeout(MESSAGE_TIMEOUT_SECONDS)
            });
            Self(AXUIElement::new_application(pid as i32))
        }
    }

    /// Finds the element of a window or a sheet. Returns `None` unless exactly one fits.
    ///
    /// No public call ties the window server's id to an element. So it is matched by its frame, and among several with
    /// that frame, by its title.
    pub fn find_window(window: &Window, space: CoordinateSpace) -> Result<Option<Self>, AXError> {
        let windows = Self::application(window.key.pid).get_elements("AXWindows")?;
        let mut found = Self::with_frame(&windows, window.surface.frame, space)?;
        if found.is_empty() {
            let mut sheets = Vec::new();
            for parent in &windows {
                sheets.extend(parent.sheet()?);
            }
            found = Self::with_frame(&sheets, window.surface.frame, space)?;
        }
        if found.len() > 1 {
            found.retain(|candidate| {
                candidate.get("AXTitle").is_ok_and(|title| title.text().as_ref() == Some(&window.title))
            });
        }
        Ok(if found.len() == 1 { found.pop() } else { None })
    }

    /// Returns the candidates whose frame is `wanted`.
    fn with_frame(candidates: &[Self], wanted: Rect, space: CoordinateSpace) -> Result<Vec<Self>, AXError> {
        let mut found = Vec::new();
        for candidate in candidates {
            let frame = unless_missing(candidate.get_all(["AXPosition", "AXSize"]))?
                .and_then(|[position, size]| to_frame(&position, &size, space));
            if frame == Some(wanted) {
                found.push(candidate.clone());
            }
        }
        Ok(found)
    }

    /// Returns the sheet, or modal dialog, that is attached to this window.
    pub fn sheet(&self) -> Result<Option<Self>, AXError> {
        for child in self.get_elements("AXChildren")?.into_iter().rev() {
            if unless_missing(child.get("AXRole"))?.and_then(|role| role.text()).as_deref() == Some("AXSheet")
            {
                return Ok(Some(child));
            }
        }
        Ok(None)
    }

    /// Reads an attribute that is a list of elements.
    ///
    /// It fails only if the application does not answer, which must not pass for an empty list.
    pub fn get_elements(&self, attribute: &'static str) -> Result<Vec<Self>, AXError> {
        Ok(unless_missing(self.get(attribute))?.unwrap_or_default().elements())
    }

    /// Reads the element's text, or else its first child's, where a cell often keeps it.
    pub fn read_text(&self) -> Option<String> {
        self.read_own_text().or_else(|| self.get_elements("AXChildren").ok()?.first()?.read_own_text())
    }

    /// Reads the element's value as text. A password field's is never asked for.
    fn read_own_text(&self) -> Option<String> {
        let [role, subrole] =
            self.get_all(["AXRole", "AXSubrole"]).ok()?.map(|value| value.text().unwrap_or_default());
        if crate::roles::is_secure(&role, &subrole) {
            return None;
        }
        self.get("AXValue").ok()?.text()
    }

    /// Reads one attribute.
    pub fn get(&self, attribute: &'static str) -> Result<AttributeValue, AXError> {
        // SAFETY: it writes only the reference.
        take_copy(|value| unsafe {
            self.0.copy_attribute_value(&CFString::from_static_str(attribute), value)
        })
        .map(|value| AttributeValue(Some(value)))
    }

    /// Reads several attributes in one message.
    pub fn get_all<const N: usize>(
        &self,
        attributes: [&'static str; N],
    ) -> Result<[AttributeValue; N], AXError> {
        let names = CFArray::from_retained_objects(&attributes.map(CFString::from_static_str));
        // SAFETY: the list holds strings. With no option set, what is missing has a placeholder.
        let values = take_copy(|values| unsafe {
            self.0.copy_multiple_attribute_values(
                names.as_opaque(),
                AXCopyMultipleAttributeOptions(0),
                values,
            )
        })?;
        // The conversion fails only if the application returned another number of values.
        array_values(&values).try_into().or(Err(AXError::Failure))
    }

    /// Returns a table's cell.
    pub fn cell(&self, row: i32, column: i32) -> Result<Self, AXError> {
        let name = CFString::from_static_str("AXCellForColumnAndRow");
        let position = CFArray::from_retained_objects(&[column, row].map(CFNumber::new_i32));
        // SAFETY: this attribute takes a list of those two numbers.
        let cell =
            take_copy(|value| unsafe { self.0.copy_parameterized_attribute_value(&name, &position, value) })?;
        AttributeValue(Some(cell)).element().ok_or(AXError::NoValue)
    }

    /// Whether the application lets this attribute be set.
    pub fn can_set(&self, attribute: &'static str) -> bool {
        let mut is_settable = 0;
        // SAFETY: it writes only the flag.
        let answer = unsafe {
            self.0
                .is_attribute_settable(&CFString::from_static_str(attribute), NonNull::from(&mut is_settable))
        };
        answer == AXError::Success && is_settable != 0
    }

    /// Lists the names of the actions that the element offers.
    pub fn actions(&self) -> Vec<String> {
        // SAFETY: it writes only the reference.
        let names = take_copy(|names| unsafe { self.0.copy_action_names(names) });
        names.iter().flat_map(|names| array_values(names)).filter_map(|name| name.text()).collect()
    }

    /// Asks the application to perform one of the element's actions.
    pub fn perform(&self, action: &'static str) -> ActionOutcome {
        // SAFETY: it takes only a string.
        to_outcome(unsafe { self.0.perform_action(&CFString::from_static_str(action)) })
    }

    /// Asks the application to set an attribute.
    pub fn set(&self, attribute: &'static str, value: &CFType) -> ActionOutcome {
        // SAFETY: a value of the wrong type is answered with an error.
        to_outcome(unsafe { self.0.set_attribute_value(&CFString::from_static_str(attribute), value) })
    }

    /// Moves a text field's caret to this character offset.
    pub fn put_caret_at(&self, location: isize) -> ActionOutcome {
        let mut range = CFRange { location, length: 0 };
        // SAFETY: the type is that of what it points to, and it is copied.
        let range = unsafe { AXValue::new(AXValueType::CFRange, NonNull::from(&mut range).cast()) };
        range.map_or(ActionOutcome::Declined, |range| self.set("AXSelectedTextRange", &range))
    }
}

impl AttributeValue {
    /// Returns the value as a `T`, if it is one.
    fn downcast<T: objc2_core_foundation::ConcreteType>(&self) -> Option<&T> {
        self.0.as_ref()?.downcast_ref()
    }

    /// Returns a string, a URL or a number as text.
    pub fn text(&self) -> Option<String> {
        let address = || Some(self.downcast::<CFURL>()?.string().to_string());
        self.downcast::<CFString>()
            .map(CFString::to_string)
            .or_else(address)
            .or_else(|| self.number().map(|number| number.to_string()))
    }

    /// Returns a number, or a Boolean as 0 or 1.
    pub fn number(&self) -> Option<f64> {
        self.downcast::<CFNumber>().and_then(CFNumber::as_f64).or(self.boolean().map(f64::from))
    }

    /// Returns the value if it is a Boolean.
    pub fn boolean(&self) -> Option<bool> {
        self.downcast::<CFBoolean>().map(CFBoolean::as_bool)
    }

    /// Returns the value if it is an element.
    pub fn element(&self) -> Option<AxElement> {
        self.downcast::<AXUIElement>().map(|element| AxElement(element.retain()))
    }

    /// Returns the elements in the value, if it is an array.
    pub fn elements(&self) -> Vec<AxElement> {
        self.downcast::<CFArray>()
            .into_iter()
            .flat_map(array_values)
            .filter_map(|item| item.element())
            .collect()
    }
}

/// Combines an `AXPosition` and an `AXSize` into a rectangle in pixels.
pub(crate) fn to_frame(
    position: &AttributeValue,
    size: &AttributeValue,
    space: CoordinateSpace,
) -> Option<Rect> {
    let mut corner = CGPoint::default();
    let mut extent = CGSize::default();
    // SAFETY: each writes only if the value has the type that is named, which is the type of what it points to.
    let has_both = unsafe {
        position.downcast::<AXValue>()?.value(AXValueType::CGPoint, NonNull::from(&mut corner).cast())
            && size.downcast::<AXValue>()?.value(AXValueType::CGSize, NonNull::from(&mut extent).cast())
    };
    if !has_both {
        return None;
    }
    Some(space.to_pixel_rect([corner.x, corner.y, extent.width, extent.height]))
}
