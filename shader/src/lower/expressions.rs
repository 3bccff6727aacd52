//! naga's expressions.

use naga::{Arena, DerivativeAxis, DerivativeControl, Expression, Handle, Literal, RelationalFunction, Span};

use super::{Data, Frame, Lowered, Lowering, Neighbours, Operand};
use crate::ir::{Slot, Value};
use crate::kernels::operation::Operation::*;
use crate::types::{Scalar, Type};

impl<'a> Lowering<'a> {
    /// The expressions of the current frame.
    pub fn arena(&self) -> &'a Arena<Expression> {
        self.frame.function.map_or(&self.shader.module.global_expressions, |(function, _)| &function.expressions)
    }

    /// Evaluates an expression here, where naga's `Emit` asks for it.
    pub fn emit(&mut self, expression: Handle<Expression>) -> Lowered<()> {
        let operand = self.evaluate(expression)?;
        self.define(expression, operand);
        Ok(())
    }

    pub fn define(&mut self, expression: Handle<Expression>, operand: Operand) {
        self.watch(expression, &operand);
        self.frame.operands.insert(expression, operand);
    }

    /// An expression that has been emitted, or else a constant one, which needs no `Emit`.
    pub fn operand(&mut self, expression: Handle<Expression>) -> Lowered<Operand> {
        if let Some(operand) = self.frame.operands.get(&expression) {
            return Ok(operand.clone());
        }
        let operand = self.nested(self.arena().get_span(expression), |this| this.evaluate(expression))?;
        // A hidden literal is a statement, which its next use may not see.
        if !matches!(self.arena()[expression], Expression::Literal(_)) {
            self.define(expression, operand.clone());
        }
        Ok(operand)
    }

    pub fn data(&mut self, expression: Handle<Expression>) -> Lowered<Data> {
        match self.operand(expression)? {
            Operand::Data(data) => Ok(data),
            _ => Err(self.shader.refusal(self.arena().get_span(expression), "a pointer or a texture in this place")),
        }
    }

    pub fn module_constant(&mut self, expression: Handle<Expression>) -> Lowered<Data> {
        if let Some(data) = self.constants.get(&expression) {
            return Ok(data.clone());
        }
        let user = std::mem::replace(&mut self.frame, Frame::of_module());
        let data = self.data(expression)?;
        self.frame = user;
        self.constants.insert(expression, data.clone());
        Ok(data)
    }

    fn evaluate(&mut self, expression: Handle<Expression>) -> Lowered<Operand> {
        let span = self.arena().get_span(expression);
        self.expressions += 1;
        match self.arena()[expression] {
            Expression::FunctionArgument(index) => Ok(self.frame.arguments[index as usize].clone()),
            Expression::GlobalVariable(global) => self.global(global),
            Expression::LocalVariable(local) => match self.frame.function {
                Some((function, _)) => self.local(local, &function.local_variables[local], span),
                None => unreachable!("naga allows a local only in a function"),
            },
            Expression::AccessIndex { base, index } => {
                let base = self.operand(base)?;
                self.access(base, Value::index(index as usize), span)
            }
            Expression::Access { base, index } => {
                let base = self.operand(base)?;
                let index = self.data(index)?.at(0);
                self.access(base, index, span)
            }
            Expression::Constant(constant) => {
                self.module_constant(self.shader.module.constants[constant].init).map(Operand::Data)
            }
            Expression::Override(constant) => self.overridden(constant).map(Operand::Data),
            _ => {
                let resolution =
                    self.frame.function.map_or_else(|| &self.shader.info[expression], |it| &it.1[expression].ty);
                let ty = self.shader.resolved(resolution, span)?;
                let count = self.words_of(&ty, span)?;
                let words = self.words(&self.arena()[expression], &ty, count, span)?;
                Ok(Operand::Data(Data::new(ty, words)))
            }
        }
    }

    /// The `count` numbers of an expression whose value has the type `ty`.
    fn words(&mut self, expression: &Expression, ty: &Type, count: usize, span: Span) -> Lowered<Vec<Value>> {
        Ok(match *expression {
            Expression::Literal(literal @ naga::Literal::F32(_)) if self.frame.function.is_some() => {
                vec![self.hidden(constant(literal))]
            }
            Expression::Literal(literal) => vec![constant(literal)],
            Expression::ZeroValue(_) => vec![Value::ZERO; count],
            Expression::Compose { ref components, .. } => {
                let parts: Vec<_> = components.iter().map(|&part| self.data(part)).collect::<Lowered<_>>()?;
                parts.iter().flat_map(|part| part.words.iter().copied()).collect()
            }
            Expression::Splat { value, .. } => vec![self.data(value)?.at(0); count],
            Expression::Swizzle { vector, pattern, .. } => {
                let vector = self.data(vector)?;
                pattern[..count].iter().map(|&component| vector.at(component as usize)).collect()
            }
            Expression::Load { pointer } | Expression::ArrayLength(pointer) => {
                let Operand::Pointer(place) = self.operand(pointer)? else { unreachable!("naga checks for a pointer") };
                match expression {
                    Expression::Load { .. } => self.load(&place, span)?.words.to_vec(),
                    _ => vec![Value::index(place.count())],
                }
            }
            Expression::Unary { op, expr } => self.data(expr).map(|operand| self.unary(op, &operand))?,
            Expression::Binary { op, left, right } => {
                let operands = [self.data(left)?, self.data(right)?];
                self.binary(op, &operands)
            }
            Expression::Select { condition, accept, reject } => {
                let operands = [self.data(condition)?, self.data(accept)?, self.data(reject)?];
                self.each(Select, &operands)
            }
            Expression::Relational { fun, argument } => self.data(argument).map(|it| self.relational(fun, it))?,
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let given = [Some(arg), arg1, arg2, arg3].into_iter().flatten();
                let arguments: Vec<_> = given.map(|argument| self.data(argument)).collect::<Lowered<_>>()?;
                self.builtin(fun, &arguments).map_err(|what| self.shader.refusal(span, what))?
            }
            Expression::As { expr, .. } => self.data(expr).map(|from| self.convert(&from, ty))?,
            Expression::Bitcast { expr, .. } => self.data(expr)?.words.to_vec(),
            Expression::Derivative { axis, ctrl, expr } => {
                let is_coarse = ctrl == DerivativeControl::Coarse;
                self.data(expr)?.words.iter().map(|&word| self.derivative(word, axis, is_coarse)).collect()
            }
            Expression::ImageSample { .. } | Expression::ImageLoad { .. } | Expression::ImageQuery { .. } => {
                self.texture_function(expression, span)?[..count].to_vec()
            }
            _ => return Err(self.shader.refusal(span, "ray tracing, or a cooperative matrix,")),
        })
    }

    fn overridden(&mut self, handle: Handle<naga::Override>) -> Lowered<Data> {
        let constant = &self.shader.module.overrides[handle];
        let span = self.shader.module.overrides.get_span(handle);
        let name = self.shader.name(&constant.name);
        match (self.linkage.constants.get(name), constant.init) {
            (Some(&given), _) => Ok(Data::new(self.shader.type_of(constant.ty, span)?, [Value::Constant(given)])),
            (None, Some(default)) => self.module_constant(default),
            (None, None) => Err(self.shader.error(span, format!("`{name}` has no value; give it in `constants`"))),
        }
    }

    fn relational(&mut self, function: RelationalFunction, argument: Data) -> Vec<Value> {
        let (combine, empty) = match function {
            RelationalFunction::All => (Both, Value::TRUE),
            RelationalFunction::Any => (Either, Value::FALSE),
            RelationalFunction::IsNan => return self.each(IsNan, &[argument]),
            RelationalFunction::IsInf => return self.each(IsInfinite, &[argument]),
        };
        vec![argument.words.iter().fold(empty, |sum, &next| self.apply(combine, [sum, next]))]
    }

    fn convert(&mut self, from: &Data, to: &Type) -> Vec<Value> {
        let to = to.scalar().unwrap_or(Scalar::F32);
        let convert = |&word: &Value| match (from.scalar(), to) {
            (Scalar::F32, Scalar::I32) => self.apply(ToSigned, [word]),
            (Scalar::F32, Scalar::U32) => self.apply(ToUnsigned, [word]),
            (Scalar::I32, Scalar::F32) => self.apply(FromSigned, [word]),
            (Scalar::U32, Scalar::F32) => self.apply(FromUnsigned, [word]),
            (Scalar::Bool, Scalar::F32) => self.apply(Select, [word, Value::real(1.0), Value::ZERO]),
            (Scalar::Bool, Scalar::I32 | Scalar::U32) => self.apply(Select, [word, Value::index(1), Value::ZERO]),
            (from @ (Scalar::F32 | Scalar::I32 | Scalar::U32), Scalar::Bool) => {
                let is_zero = self.apply(if from == Scalar::F32 { Equal } else { IntEqual }, [word, Value::ZERO]);
                self.apply(Not, [is_zero])
            }
            _ => word,
        };
        from.words.iter().map(convert).collect()
    }

    /// A coarse derivative is that of the quad's first row or column, and a fine one that of the pixel's own.
    pub fn derivative(&mut self, value: Value, axis: DerivativeAxis, is_coarse: bool) -> Value {
        let axis = match axis {
            _ if self.linkage.neighbours == Neighbours::None => return Value::ZERO,
            DerivativeAxis::X => 0,
            DerivativeAxis::Y => 1,
            DerivativeAxis::Width => {
                let slopes = [DerivativeAxis::X, DerivativeAxis::Y].map(|axis| self.derivative(value, axis, is_coarse));
                let magnitudes = slopes.map(|slope| self.apply(Abs, [slope]));
                return self.apply(Add, magnitudes);
            }
        };
        let [first, second] = self.pair(value, axis);
        let fine = self.apply(Subtract, [second, first]);
        if is_coarse && self.linkage.neighbours == Neighbours::Quad { self.pair(fine, 1 - axis)[0] } else { fine }
    }

    /// A value in the first and in the second pixel of the quad along an axis.
    fn pair(&mut self, own: Value, axis: usize) -> [Value; 2] {
        let other = self.code.neighbour(own, 1 << axis);
        let is_odd = self.code.input(Slot::IsOdd(axis));
        [[other, own], [own, other]].map(|[if_odd, if_even]| self.apply(Select, [is_odd, if_odd, if_even]))
    }
}

/// The literal's type has been checked.
fn constant(literal: Literal) -> Value {
    match literal {
        Literal::F32(value) => Value::real(value),
        Literal::I32(value) => Value::Constant(value),
        Literal::U32(value) => Value::Constant(value.cast_signed()),
        Literal::Bool(true) => Value::TRUE,
        _ => Value::FALSE,
    }
}
