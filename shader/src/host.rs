//! Running programs on any number of threads, and keeping what a user must be told about them.

use std::any::Any;
use std::cell::{RefCell, RefMut};
use std::sync::{Arc, OnceLock};

use lanes::number::{Host, Packet, SimdLevel, Task};
use lanes::prelude::*;
use parking_lot::Mutex;
use thread_local::ThreadLocal;

use crate::binding::Resources;
use crate::call::Call;
use crate::driver::Driver;
use crate::error::ShaderError;
use crate::interpreter::{Machine, Width};
use crate::invocation::{Invocation, Output};
use crate::program::Program;

/// The CPU's [`Driver`], for one pass.
pub struct Interpreter<'a> {
    /// All that its programs read.
    pub resources: Resources<'a, Host>,
    machines: ThreadLocal<RefCell<Machines>>,
    endless_loop: OnceLock<ShaderError>,
    /// The first in reading order whose result had a NaN.
    nan: Mutex<Option<Call>>,
    /// Every call since [`listen`](Self::listen) began.
    heard: OnceLock<Mutex<Vec<Call>>>,
}

/// By the id of their program.
type Machines = Vec<((u64, SimdLevel, Width), Machine)>;

impl<'a> Interpreter<'a> {
    /// One that has found nothing so far.
    pub fn new(resources: Resources<'a, Host>) -> Self {
        let (machines, endless_loop, nan, heard) = Default::default();
        Self { resources, machines, endless_loop, nan, heard }
    }

    /// This thread's registers for a program.
    pub fn machine(&self, program: &Program, level: SimdLevel, width: Width) -> RefMut<'_, Machine> {
        RefMut::map(self.machines.get_or_default().borrow_mut(), |machines| {
            let key = (program.id, level, width);
            let index = machines.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
                machines.push((key, program.machine(level, width)));
                machines.len() - 1
            });
            &mut machines[index].1
        })
    }

    /// The loop that used its budget up, if one has. Nothing runs after that, since each call could take as long.
    pub fn endless_loop(&self) -> Option<&ShaderError> {
        self.endless_loop.get()
    }

    /// The first call whose result had a NaN.
    pub fn first_nan(&self) -> Option<Call> {
        self.nan.lock().clone()
    }

    /// Returns the calls that `work` makes. No other thread may be using the interpreter.
    pub fn listen(&self, work: impl FnOnce()) -> Vec<Call> {
        let heard = self.heard.get_or_init(Mutex::default);
        heard.lock().clear();
        work();
        std::mem::take(&mut heard.lock())
    }

    /// Looks for faults in the `active` lanes of a packet that has run. `invocation` is asked for only if there is one.
    #[kernel]
    pub fn inspect<F: Packet>(
        &self,
        program: &Arc<Program>,
        active: Mask<F>,
        output: impl Fn(Output) -> Int<F> + Copy,
        invocation: impl FnOnce() -> Invocation<F>,
    ) {
        let sites = active.then_int(output(Output::EndlessLoop));
        let [endless, nans] = [F::lanes_of(!sites.equals(0)), F::lanes_of(active & program.gives_nan(output))];
        if endless | nans == 0 {
            return;
        }
        let lane = if endless == 0 { nans } else { endless }.trailing_zeros() as usize;
        let call = Call { program: program.clone(), invocation: invocation().lane(lane) };
        match call.endless_loop(F::to_array(sites)[lane]) {
            Some(error) => _ = self.endless_loop.set(error),
            None => self.note_nan(call),
        }
    }

    fn note_nan(&self, call: Call) {
        let order = |call: &Call| [1, 0].map(|axis| call.invocation.place[axis].get());
        let mut first = self.nan.lock();
        if first.as_ref().is_none_or(|first| order(&call) < order(first)) {
            *first = Some(call);
        }
    }
}

impl Driver for Interpreter<'_> {
    fn run(&self, program: &Arc<Program>, level: SimdLevel, invocation: &mut dyn Any) {
        level.run(Run { interpreter: self, program, invocation });
    }
}

struct Run<'a, 'b> {
    interpreter: &'a Interpreter<'b>,
    program: &'a Arc<Program>,
    invocation: &'a mut dyn Any,
}

impl Task for Run<'_, '_> {
    type Output = ();
    const IS_NESTED: bool = true;

    #[kernel]
    fn run<F: Packet>(self) {
        let Self { interpreter, program, invocation } = self;
        let invocation: &mut Invocation<F> = invocation.downcast_mut().expect("a call runs at its caller's level");
        let active = invocation.lanes.active & Mask::from(interpreter.endless_loop().is_none());
        invocation.lanes.active = active;
        if let Some(heard) = interpreter.heard.get().filter(|_| F::any(active)) {
            heard.lock().push(Call { program: program.clone(), invocation: invocation.lane(0) });
        }
        interpreter.machine(program, F::level(), Width::Packet).call(&interpreter.resources, invocation);
        interpreter.inspect(program, active, |output| invocation.output(output), || invocation.clone());
    }
}
