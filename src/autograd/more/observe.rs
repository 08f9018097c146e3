//! A hook for watching the engine work. [`inspect`](crate::inspect) is built on it.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::panic::Location;
use std::rc::Rc;

use crate::{Array, Float, Tensor};

/// Something that the engine has just done.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event<T: Float = f32> {
    /// An op ran, whether or not it was recorded.
    #[non_exhaustive]
    Forward {
        /// The name of the op.
        func: &'static str,
        /// Its arguments.
        args: Vec<Tensor<T>>,
        /// Its result.
        out: Tensor<T>,
        /// The line that called it.
        location: &'static Location<'static>,
        #[doc(hidden)]
        role: Role,
    },
    /// The backward pass reached a tensor. The events up to the next `Backward` belong to it.
    #[non_exhaustive]
    Backward {
        /// The tensor.
        tensor: Tensor<T>,
        /// Its whole gradient in this pass.
        grad_out: Array<T>,
    },
    /// A backward function summed a gradient to undo a broadcast.
    #[non_exhaustive]
    Unbroadcast {
        /// The gradient in the broadcast shape.
        before: Array<T>,
        /// The gradient in the argument's own shape.
        after: Array<T>,
    },
    /// A backward function returned the gradient of one argument.
    #[non_exhaustive]
    ToParent {
        /// Which argument.
        position: usize,
        /// That argument.
        parent: Tensor<T>,
        /// The gradient along this one path.
        grad: Array<T>,
    },
    /// That gradient was added to one that had come by another path.
    #[non_exhaustive]
    PathsMeet {
        /// Where they met.
        parent: Tensor<T>,
        /// The sum so far.
        total: Array<T>,
    },
}

/// What an op is for, where a diagnosis must know. Its name cannot tell: any op may take any name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Ordinary,
    /// It puts in a value that the caller chose, so an infinity from it is meant.
    Mask,
    /// Its purpose is to stop the gradient.
    Detach,
}

type Hook<T> = RefCell<Box<dyn FnMut(&Event<T>)>>;

thread_local! {
    /// Each is a `Hook<T>` for some `T`.
    static HOOKS: RefCell<Vec<Rc<dyn Any>>> = const { RefCell::new(Vec::new()) };
    /// All that an unobserved engine ever looks at.
    static OBSERVED: Cell<bool> = const { Cell::new(false) };
}

/// Keeps a hook in place until it is dropped. See [`observe`].
#[derive(Debug)]
#[must_use = "the hook is removed as soon as this is dropped"]
pub struct Observer(Rc<dyn Any>);

/// Calls `hook` for each [`Event`] of element type `T` on this thread, while the [`Observer`] lives.
/// A hook is not told of the ops that it runs itself.
///
/// ```
/// # use ndgrad::prelude::*;
/// use ndgrad::autograd::{Event, observe};
///
/// let (sender, ops) = std::sync::mpsc::channel();
/// let observer = observe(move |event: &Event| {
///     if let Event::Forward { func, .. } = event {
///         sender.send(*func).unwrap();
///     }
/// });
/// Tensor::new(1.0).exp().log();
/// drop(observer);
/// assert_eq!(Vec::from_iter(ops), ["exp", "log"]);
/// ```
#[doc(alias = "hook", alias = "register_hook")]
pub fn observe<T: Float>(hook: impl FnMut(&Event<T>) + 'static) -> Observer {
    let hook: Rc<Hook<T>> = Rc::new(RefCell::new(Box::new(hook)));
    HOOKS.with_borrow_mut(|hooks| hooks.push(hook.clone()));
    OBSERVED.set(true);
    Observer(hook)
}

impl Drop for Observer {
    fn drop(&mut self) {
        // As a thread ends, the list may be gone already.
        _ = HOOKS.try_with(|hooks| {
            hooks.borrow_mut().retain(|hook| !Rc::ptr_eq(hook, &self.0));
            OBSERVED.set(!hooks.borrow().is_empty());
        });
    }
}

pub fn is_observed() -> bool {
    OBSERVED.get()
}

/// Tells the hooks of an event. With no hooks, the event is never built.
pub fn notify<T: Float>(event: impl FnOnce() -> Event<T>) {
    if is_observed() {
        tell_hooks(&event());
    }
}

/// Tells the hooks that a backward pass has the whole gradient of `tensor`.
pub fn notify_reached<T: Float>(tensor: &Tensor<T>, grad_out: &Array<T>) {
    notify(|| Event::Backward { tensor: tensor.clone(), grad_out: grad_out.clone() });
}

/// Tells the hooks of the `share` that goes to `parent`, and of its sum with what came `earlier`.
pub fn notify_share<'a, T: Float>(
    position: usize,
    parent: &Tensor<T>,
    share: &Array<T>,
    earlier: impl FnOnce() -> Option<&'a Array<T>>,
) {
    if is_observed() {
        tell_hooks(&Event::ToParent { position, parent: parent.clone(), grad: share.clone() });
        if let Some(earlier) = earlier() {
            tell_hooks(&Event::PathsMeet { parent: parent.clone(), total: earlier + share });
        }
    }
}

/// Tells the hooks that a gradient was summed to undo a broadcast.
pub fn notify_unbroadcast<T: Float>(before: &Array<T>, after: &Array<T>) {
    notify(|| Event::Unbroadcast { before: before.clone(), after: after.clone() });
}

fn tell_hooks<T: Float>(event: &Event<T>) {
    for hook in HOOKS.with_borrow(Vec::clone) {
        // A hook that is borrowed is running now, and caused this event itself.
        if let Some(Ok(mut hook)) = hook.downcast_ref::<Hook<T>>().map(RefCell::try_borrow_mut) {
            hook(event);
        }
    }
}
