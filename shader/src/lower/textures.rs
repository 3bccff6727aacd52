//! WGSL's texture functions: choosing the face and the levels. The [kernels](crate::kernels::texture) do the rest.

use naga::{DerivativeAxis, Expression, Handle, ImageQuery, SampleLevel, Span, TypeInner};

use super::{Lowered, Lowering, Operand};
use crate::binding::{Bound, Dimension, Sampler, Texture, Wrap};
use crate::interface::TextureType;
use crate::ir::Value;
use crate::kernels::fetch::Fetch;
use crate::kernels::operation::Operation::*;
use crate::kernels::texture::Sampling;
use crate::types::Scalar;

/// A bound texture with its declared type.
#[derive(Clone, Copy)]
struct Image {
    texture: Texture,
    ty: TextureType,
}

impl Lowering<'_> {
    /// Four words, of which the function's type may take fewer.
    pub fn texture_function(&mut self, expression: &Expression, span: Span) -> Lowered<[Value; 4]> {
        match *expression {
            Expression::ImageQuery { image, query } => {
                let image = self.image(image, span)?;
                self.query(image, query)
            }
            Expression::ImageLoad { image, coordinate, array_index, level, .. } => {
                let image = self.image(image, span)?;
                let mut at = self.data(coordinate)?.words.to_vec();
                at.resize(3, Value::ZERO);
                let layer = self.number_or(array_index, at[2])?;
                let level = self.number_or(level, Value::ZERO)?;
                Ok(self.code.fetch(Fetch::Texel(image.texture), &[level, layer, at[0], at[1]]))
            }
            _ => self.sample(expression, span),
        }
    }

    fn image(&mut self, expression: Handle<Expression>, span: Span) -> Lowered<Image> {
        let inner = self.frame.function.map(|(_, info)| info[expression].ty.inner_with(&self.shader.module.types));
        match (self.operand(expression)?, inner) {
            (Operand::Resource(Bound::Texture(texture)), Some(&TypeInner::Image { dim, arrayed, class })) => {
                let ty = TextureType::of(dim, arrayed, class).map_err(|what| self.shader.refusal(span, what))?;
                Ok(Image { texture, ty })
            }
            _ => Err(self.shader.error(span, "this is not bound to a texture")),
        }
    }

    fn number_or(&mut self, expression: Option<Handle<Expression>>, otherwise: Value) -> Lowered<Value> {
        expression.map_or(Ok(otherwise), |expression| Ok(self.data(expression)?.at(0)))
    }

    fn level_count(&mut self, texture: Texture) -> Value {
        self.block_row(Value::index(texture.row as usize))[1]
    }

    /// A level's width, height and layers.
    fn size(&mut self, texture: Texture, level: Value) -> [Value; 4] {
        let count = self.level_count(texture);
        let last = self.apply(IntSubtract, [count, Value::index(1)]);
        let level = if texture.has_mips { self.apply(UnsignedMin, [level, last]) } else { Value::ZERO };
        let row = self.apply(IntAdd, [level, Value::index(texture.row as usize + 1)]);
        self.block_row(row)
    }

    fn layer_count(&mut self, image: Image) -> Value {
        let layers = self.size(image.texture, Value::ZERO)[2];
        if image.ty.dimension == Dimension::Cube {
            self.apply(UnsignedDivide, [layers, Value::index(6)])
        } else {
            layers
        }
    }

    fn query(&mut self, image: Image, query: ImageQuery) -> Lowered<[Value; 4]> {
        Ok(match query {
            ImageQuery::Size { level } => {
                self.number_or(level, Value::ZERO).map(|level| self.size(image.texture, level))?
            }
            ImageQuery::NumLevels => [self.level_count(image.texture); 4],
            ImageQuery::NumLayers => [self.layer_count(image); 4],
            ImageQuery::NumSamples => [Value::index(1); 4],
        })
    }

    fn sample(&mut self, expression: &Expression, span: Span) -> Lowered<[Value; 4]> {
        let Expression::ImageSample {
            image,
            sampler,
            gather,
            coordinate,
            array_index,
            offset,
            level,
            depth_ref,
            clamp_to_edge,
        } = *expression
        else {
            unreachable!("there are three kinds of texture function")
        };
        let image = self.image(image, span)?;
        let Operand::Resource(Bound::Sampler(sampler)) = self.operand(sampler)? else {
            return Err(self.shader.error(span, "this is not bound to a sampler"));
        };
        let dimension = image.ty.dimension;
        let wrap = if clamp_to_edge || dimension == Dimension::Cube { Wrap::Clamp } else { sampler.wrap };
        let gather = gather.map(|channel| channel as u8);
        let sampling =
            Sampling { sampler: Sampler { wrap, ..sampler }, offset: self.offset(offset)?, gather, dimension };
        let at = self.data(coordinate)?.words;
        let layer = self.number_or(array_index, Value::ZERO)?;
        let [layer, u, v] = match dimension {
            Dimension::Line => [layer, at[0], Value::real(0.5)],
            Dimension::Flat => [layer, at[0], at[1]],
            Dimension::Volume => [at[2], at[0], at[1]],
            Dimension::Cube => self.on_cube(image, &at, layer),
        };
        let reference = self.number_or(depth_ref, Value::ZERO)?;
        let lod = if image.texture.has_mips { self.lod(image, &at, level)? } else { Value::ZERO };
        let fetch = |this: &mut Self, level| {
            this.code.fetch(Fetch::Sample(image.texture, sampling), &[level, layer, u, v, reference])
        };
        Ok(self.between_levels(lod, sampler.is_linear, fetch))
    }

    fn offset(&mut self, offset: Option<Handle<Expression>>) -> Lowered<[i8; 3]> {
        let words = offset.map(|offset| self.data(offset)).transpose()?.map(|data| data.words).unwrap_or_default();
        Ok(std::array::from_fn(
            |axis| if let Some(&Value::Constant(texels)) = words.get(axis) { texels as i8 } else { 0 },
        ))
    }

    fn between_levels(
        &mut self,
        lod: Value,
        is_linear: bool,
        fetch: impl Fn(&mut Self, Value) -> [Value; 4],
    ) -> [Value; 4] {
        let lod = self.apply(Clamp, [lod, Value::ZERO, Value::real(32.0)]);
        if !is_linear {
            // A tie goes to the sharper level.
            let lowered = self.apply(Subtract, [lod, Value::real(0.5)]);
            let nearest = self.apply(Ceil, [lowered]);
            let level = self.apply(ToSigned, [nearest]);
            return fetch(self, level);
        }
        let level = self.apply(ToSigned, [lod]);
        let blend = self.apply(Fract, [lod]);
        let sharp = fetch(self, level);
        if blend == Value::ZERO {
            return sharp;
        }
        let next = self.apply(IntAdd, [level, Value::index(1)]);
        let blurred = fetch(self, next);
        std::array::from_fn(|channel| {
            let change = self.apply(Subtract, [blurred[channel], sharp[channel]]);
            self.apply(MultiplyAdd, [change, blend, sharp[channel]])
        })
    }

    /// The binary logarithm of the footprint's longer side, in texels.
    fn lod(&mut self, image: Image, at: &[Value], level: SampleLevel) -> Lowered<Value> {
        let mut derivatives = |axis| Vec::from_iter(at.iter().map(|&word| self.derivative(word, axis, true)));
        let (gradients, bias) = match level {
            SampleLevel::Zero => return Ok(Value::ZERO),
            SampleLevel::Exact(level) => {
                let level = self.data(level)?;
                return Ok(if level.scalar() == Scalar::F32 {
                    level.at(0)
                } else {
                    self.apply(FromSigned, [level.at(0)])
                });
            }
            SampleLevel::Auto => ([DerivativeAxis::X, DerivativeAxis::Y].map(&mut derivatives), None),
            SampleLevel::Bias(bias) => ([DerivativeAxis::X, DerivativeAxis::Y].map(&mut derivatives), Some(bias)),
            SampleLevel::Gradient { x, y } => ([self.data(x)?.words.to_vec(), self.data(y)?.words.to_vec()], None),
        };
        let size = self.size(image.texture, Value::ZERO).map(|side| self.apply(FromSigned, [side]));
        let squares = gradients.map(|gradient| {
            let texels = match image.ty.dimension {
                Dimension::Cube => self.across_face(at, &gradient, size[0]),
                _ => gradient.iter().zip(size).map(|(&change, side)| self.apply(Multiply, [change, side])).collect(),
            };
            self.dot(&texels, &texels)
        });
        let longer = self.apply(Max, squares);
        let twice = self.apply(Log2, [longer]);
        let bias = self.number_or(bias, Value::ZERO)?;
        Ok(self.apply(MultiplyAdd, [twice, Value::real(0.5), bias]))
    }

    /// The one of three values that belongs to a direction's longest axis. A tie goes to the later axis.
    fn by_axis(&mut self, direction: &[Value], [for_x, for_y, for_z]: [Value; 3]) -> Value {
        let [x, y, z] = std::array::from_fn(|axis| self.apply(Abs, [direction[axis]]));
        let is_x = self.apply(Less, [y, x]);
        let longer = self.apply(Select, [is_x, x, y]);
        let is_z = self.apply(AtMost, [longer, z]);
        let otherwise = self.apply(Select, [is_x, for_x, for_y]);
        self.apply(Select, [is_z, for_z, otherwise])
    }

    /// The layer and the coordinates at which a direction meets a cube.
    fn on_cube(&mut self, image: Image, direction: &[Value], cube: Value) -> [Value; 3] {
        let [x, y, z] = [direction[0], direction[1], direction[2]];
        let major = self.by_axis(direction, [x, y, z]);
        let signed = self.apply(Divide, [Value::real(0.5), major]);
        let unsigned = self.apply(Abs, [signed]);
        let [minus_y, minus_z] = [y, z].map(|word| self.apply(Negate, [word]));
        let u = [[minus_z, x, x], [signed, unsigned, signed]].map(|choices| self.by_axis(direction, choices));
        let v = [[minus_y, z, minus_y], [unsigned, signed, unsigned]].map(|choices| self.by_axis(direction, choices));
        let [u, v] = [u, v].map(|[along, scale]| self.apply(MultiplyAdd, [along, scale, Value::real(0.5)]));

        let count = self.layer_count(image);
        let last = self.apply(IntSubtract, [count, Value::index(1)]);
        let cube = self.apply(SignedMax, [cube, Value::ZERO]);
        let cube = self.apply(SignedMin, [cube, last]);
        let first = self.apply(IntMultiply, [cube, Value::index(6)]);
        let front = self.by_axis(direction, [0, 2, 4].map(Value::index));
        let layer = self.apply(IntAdd, [first, front]);
        // True is -1.
        let is_back = self.apply(Less, [major, Value::ZERO]);
        [self.apply(IntSubtract, [layer, is_back]), u, v]
    }

    /// How far a change of direction moves the point on its face, in texels.
    fn across_face(&mut self, direction: &[Value], change: &[Value], side: Value) -> Vec<Value> {
        let major = self.by_axis(direction, [direction[0], direction[1], direction[2]]);
        let outward = self.by_axis(direction, [change[0], change[1], change[2]]);
        let growth = self.apply(Divide, [outward, major]);
        let shrinking = self.apply(Negate, [growth]);
        let along_face = self.plus_scaled(change, direction, shrinking);
        let half_side = self.apply(Multiply, [side, Value::real(0.5)]);
        let scale = self.apply(Divide, [half_side, major]);
        self.each_with(Multiply, &along_face, scale)
    }
}
