//! Reading and filtering one level of a texture, by the rules of WebGPU and Vulkan.

use lanes::color::{srgb_decode_byte, unpack_bytes};
use lanes::elementary::reciprocal;
use lanes::prelude::*;

use super::elementary::from_unorm8;
use super::integer::magnitude;
use crate::binding::{Compare, Dimension, Resources, Sampler, Texels, Texture, TextureHeader, TextureLevel, Wrap};

/// How one call samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampling {
    pub sampler: Sampler,
    /// In texels.
    pub offset: [i8; 3],
    /// The channel whose four texels are wanted unfiltered.
    pub gather: Option<u8>,
    pub dimension: Dimension,
}

impl Sampling {
    #[inline(always)]
    fn is_nearest(self) -> bool {
        !self.sampler.is_linear && self.gather.is_none()
    }
}

pub struct Level<'a, 'b, F: Real> {
    resources: &'a Resources<'b, F::Memory>,
    format: Option<Texels>,
    header: TextureHeader<Uniform<F>>,
    shape: TextureLevel<F>,
}

impl<'a, 'b, F: Real> Level<'a, 'b, F> {
    #[kernel]
    pub fn open(
        resources: &'a Resources<'b, F::Memory>,
        texture: Texture,
        block: Int<Uniform<F>>,
        level: Int<F>,
    ) -> Self {
        let row = block + texture.row as i32;
        let header: TextureHeader<Uniform<F>> = read_uniform::<F, _>(resources.records, row);
        let level = if texture.has_mips { level.within(0, Int::splat(header.levels) - 1) } else { Int::from(0) };
        Self { resources, format: texture.texels, header, shape: read(resources.records, Int::splat(row + 1) + level) }
    }

    /// The nearest texel that there is.
    #[kernel]
    pub fn load(&self, x: Int<F>, y: Int<F>, layer: Int<F>) -> [Int<F>; 4] {
        let [width, height, layers] = self.shape.size;
        self.texel(self.index(x.within(0, width - 1), y.within(0, height - 1), layer.within(0, layers - 1)))
    }

    /// For a volume, `layer` holds the bits of the third coordinate.
    #[kernel]
    pub fn sample(&self, sampling: Sampling, uv: Vec2<F>, layer: Int<F>, reference: F) -> [Int<F>; 4] {
        let depth = self.shape.size[2];
        let mut layers = [layer.within(0, depth - 1); 2];
        let mut blend = F::from(0.0);
        if sampling.dimension == Dimension::Volume {
            let (slice, weight) = locate(layer.as_real_bits(), depth, sampling.offset[2], sampling.is_nearest());
            layers = each(|step| wrapped(sampling.sampler.wrap, slice + step as i32, depth));
            blend = weight;
        }
        let count = if sampling.dimension == Dimension::Volume && !sampling.is_nearest() { 2 } else { 1 };
        let mut sum = [Int::from(0); 4];
        for (step, &layer) in layers[..count].iter().enumerate() {
            let slice = self.sample_layer(sampling, uv, layer, reference);
            sum = if step == 0 { slice } else { mixed(sum, slice, blend) };
        }
        sum
    }

    #[kernel]
    fn sample_layer(&self, sampling: Sampling, uv: Vec2<F>, layer: Int<F>, reference: F) -> [Int<F>; 4] {
        let [width, height, _] = self.shape.size;
        let Sampler { wrap, compare, .. } = sampling.sampler;
        let (column, rightward) = locate(uv.x, width, sampling.offset[0], sampling.is_nearest());
        let (row, downward) = locate(uv.y, height, sampling.offset[1], sampling.is_nearest());
        let columns: [Int<F>; 2] = each(|step| wrapped(wrap, column + step as i32, width));
        let rows: [Int<F>; 2] = each(|step| wrapped(wrap, row + step as i32, height));
        let mut indices: [Int<F>; 4] = each(|corner| self.index(columns[corner % 2], rows[corner / 2], layer));
        if sampling.is_nearest() {
            return self.compared(indices[0], compare, reference);
        }
        if sampling.dimension == Dimension::Cube {
            let is_on_edge = column.less(0) | row.less(0) | column.equals(width - 1) | row.equals(width - 1);
            indices = when(is_on_edge, indices, || {
                each(|corner| self.cube_index(column + (corner % 2) as i32, row + (corner / 2) as i32, layer))
            });
        }
        let [a, b, c, d] = each(|corner| self.compared(indices[corner], compare, reference));
        match sampling.gather.map(|channel| usize::from(channel) % 4) {
            Some(channel) => [c[channel], d[channel], b[channel], a[channel]],
            None => mixed(mixed(a, b, rightward), mixed(c, d, rightward), downward),
        }
    }

    /// A texel, or with a comparison 1 where it passes and 0 where not.
    #[kernel]
    fn compared(&self, index: Int<F>, compare: Option<Compare>, reference: F) -> [Int<F>; 4] {
        let texel = self.texel(index);
        let Some(compare) = compare else { return texel };
        [compare.passes(reference, texel[0].as_real_bits()).then_real(1.0).bits(); 4]
    }

    #[kernel]
    fn index(&self, x: Int<F>, y: Int<F>, layer: Int<F>) -> Int<F> {
        let [width, height, _] = self.shape.size;
        self.shape.first + (layer * height + y) * width + x
    }

    #[kernel]
    fn texel(&self, index: Int<F>) -> [Int<F>; 4] {
        either(
            self.has_format(Texels::Words),
            || F::row(open::<F>(self.resources.rows, self.header.texels), index),
            || {
                let bytes = unpack_bytes(F::word(open::<F>(self.resources.texels, self.header.texels), index));
                let color = either(
                    self.has_format(Texels::SrgbBytes),
                    || bytes.xyz().map(|byte| srgb_decode_byte(byte)),
                    || bytes.xyz().map(|byte| from_unorm8(byte)),
                );
                [color.x.bits(), color.y.bits(), color.z.bits(), from_unorm8(bytes.w).bits()]
            },
        )
    }

    #[kernel]
    fn has_format(&self, format: Texels) -> Mask<Uniform<F>> {
        match self.format {
            Some(own) => (own == format).into(),
            None => self.header.format.equals(format as i32),
        }
    }

    /// The index of a texel of a cube's face. One that lies past an edge is on the next face.
    #[kernel]
    fn cube_index(&self, x: Int<F>, y: Int<F>, layer: Int<F>) -> Int<F> {
        let side = self.shape.size[0];
        // The layer over 6, for up to 2^15 layers.
        let first_face = ((layer * 43_691) >> 18) * 6;
        let [face, x, y] = across_edge(layer - first_face, x, y, side);
        self.index(x, y, first_face + face)
    }
}

#[kernel]
fn mixed<F: Real>(a: [Int<F>; 4], b: [Int<F>; 4], blend: F) -> [Int<F>; 4] {
    each(|channel| a[channel].as_real_bits().mix(b[channel].as_real_bits(), blend).bits())
}

/// The texel that holds a coordinate, or else the one before it and the weight of the next.
#[kernel(exact)]
fn locate<F: Real>(coordinate: F, size: Int<F>, offset: i8, is_nearest: bool) -> (Int<F>, F) {
    let at = if is_nearest { coordinate * size.to_real() } else { coordinate * size.to_real() - 0.5 };
    // Farther out, a float cannot tell texels apart. This also gets rid of a NaN.
    let at = at.within(-4e6, 4e6);
    (at.floor().to_int() + i32::from(offset), at - at.floor())
}

#[kernel]
fn wrapped<F: Real>(wrap: Wrap, texel: Int<F>, size: Int<F>) -> Int<F> {
    match wrap {
        Wrap::Clamp => texel.within(0, size - 1),
        Wrap::Repeat => modulo(texel, size),
        Wrap::Mirror => {
            let place = modulo(texel, size + size);
            place.at_most(size + size - 1 - place)
        }
    }
}

/// The remainder that is not negative, for a number within ±2^22. The estimated quotient is off by at most one.
#[kernel(named)]
fn modulo<F: Real>(number: Int<F>, divisor: Int<F>) -> Int<F> {
    let estimate = (number.to_real() * reciprocal(divisor.to_real())).floor().to_int();
    let rest = number - estimate * divisor;
    (rest + rest.less(0).then_int(divisor) - rest.greater_eq(divisor).then_int(divisor)).within(0, divisor - 1)
}

/// The face, column and row of a texel that may lie one step past its face's edge.
///
/// In half texels from the cube's centre, a face lies at ±`side`, and such a texel at ±(`side` + 1). So the greatest
/// coordinate picks its face.
#[kernel(named)]
fn across_edge<F: Real>(face: Int<F>, x: Int<F>, y: Int<F>, side: Int<F>) -> [Int<F>; 3] {
    let s = x + x + 1 - side;
    let t = y + y + 1 - side;
    let is_back = face.has(1);
    let outward = negated(is_back, side);
    let [x, y, z] = face.less(2).select(
        [outward, t * -1, negated(!is_back, s)],
        face.less(4).select([s, outward, negated(is_back, t)], [negated(is_back, s), t * -1, outward]),
    );
    let [face, s, t] = magnitude(z).greater_eq(magnitude(x).at_least(magnitude(y))).select(
        [z.less(0).then_int(1) + 4, negated(z.less(0), x), y * -1],
        magnitude(y).greater_eq(magnitude(x)).select(
            [y.less(0).then_int(1) + 2, x, negated(y.less(0), z)],
            [x.less(0).then_int(1), negated(!x.less(0), z), y * -1],
        ),
    );
    [face, ((s + side) >> 1).within(0, side - 1), ((t + side) >> 1).within(0, side - 1)]
}

#[kernel]
fn negated<F: Real>(condition: Mask<F>, number: Int<F>) -> Int<F> {
    condition.select(Int::from(0) - number, number)
}
