//! Rejection sampling on vectors: try the whole tile, then pack the rejected elements together and try those again.

use super::noise::{FromWords, noise, noise_ahead};
use crate::Float;
use crate::math::Lane;
use crate::random::Key;
use crate::random::bits::philox_each;
use crate::simd::{Ahead, Blank, Buffer, Buffers, Filled, TILE, positions};

/// Every method here accepts more than half of its tries, so only a NaN argument reaches this limit.
const MOST_TRIES: u64 = 200;

/// One try for each element, from its arguments and two noises. It gives NaN for a rejection.
pub(super) type Try<T, const N: usize> = for<'t> fn([&[T]; N], [&[T]; 2], Blank<'t, T>) -> Filled<'t, T>;

/// Lists are padded to whole vectors, because a kernel's scalar remainder costs more than a vector does.
fn padded(len: usize) -> usize {
    len.next_multiple_of(16)
}

/// The elements of each input at `places`, padded with the first of them.
fn pack<'b, T: Copy, const N: usize>(inputs: [&[T]; N], places: &[u16], room: &'b mut Buffers<T, N>) -> [&'b [T]; N] {
    let mut packed = [&[][..]; N];
    for ((packed, input), buffer) in packed.iter_mut().zip(inputs).zip(&mut room.0) {
        let room = buffer.blank(padded(places.len())).splat(input[usize::from(places[0])]).into_slice();
        room.iter_mut().zip(places).for_each(|(slot, &place)| *slot = input[usize::from(place)]);
        *packed = room;
    }
    packed
}

/// The places in `tile` that hold NaN.
pub(super) fn undecided<'p, T: Float>(tile: &[T], room: &'p mut [u16; TILE]) -> &'p mut [u16] {
    positions(
        tile,
        room,
        #[inline(always)]
        |value| value.is_nan(),
    )
}

/// Replaces the elements of `tile` at `places` by `kernel` of the inputs there.
pub(super) fn redo<T: Copy, const N: usize>(
    tile: &mut [T],
    places: &[u16],
    inputs: [&[T]; N],
    kernel: impl for<'t> FnOnce([&[T]; N], Blank<'t, T>) -> Filled<'t, T>,
) {
    if places.is_empty() {
        return;
    }
    let (mut packed, mut room) = (Buffers::new(), Buffer::new());
    let results = kernel(pack(inputs, places, &mut packed), room.blank(padded(places.len())));
    for (&place, &result) in places.iter().zip(results.iter()) {
        tile[usize::from(place)] = result;
    }
}

/// Tries until every element is accepted. The first try reads streams 0 and 1 of the key.
pub(super) fn until_accepted<'t, A: FromWords, B: FromWords, T: Float, const N: usize>(
    (key, ahead): (Key, Ahead),
    arguments: [&[T]; N],
    out: Blank<'t, T>,
    attempt: Try<T, N>,
) -> Filled<'t, T> {
    let Buffers([first_room, second_room]) = &mut Buffers::new();
    let first = noise_ahead::<A, T>(key.stream(0), ahead, first_room.blank(out.len()));
    let second = noise::<B, T>(key.stream(1), second_room.blank(out.len()));
    let mut tile = attempt(arguments, [&first, &second], out);

    let mut places = [0; TILE];
    let mut places = undecided(&tile, &mut places);
    let Buffers([indices, first_words, second_words]) = &mut Buffers::new();
    let mut pairs = Buffer::new();
    for number in 1..=MOST_TRIES {
        let len = padded(places.len());
        if len == 0 {
            break;
        }
        // A retry is keyed by the element's index, so one rejection never shifts another element's draw.
        let indices =
            indices.blank(len).fill_with(|i| key.offset.wrapping_add((*places.get(i).unwrap_or(&places[0])).into()));
        let mut pairs = pairs.blank(len).splat([0; 2]);
        philox_each(key.words[0], &indices, key.words[1] ^ number, &mut pairs);
        let first = A::from_words(&first_words.blank(len).fill_with(|i| pairs[i][0]), first_room.blank(len));
        let second = B::from_words(&second_words.blank(len).fill_with(|i| pairs[i][1]), second_room.blank(len));
        redo(&mut tile, places, arguments, |arguments, out| attempt(arguments, [&first, &second], out));
        let mut left = 0;
        for i in 0..places.len() {
            places[left] = places[i];
            left += usize::from(tile[usize::from(places[i])].is_nan());
        }
        places = &mut places[..left];
    }
    tile
}

/// Runs an `f64` sampler for tiles of `T`. Counts need its range and precision whatever `T` is.
pub(super) fn in_f64<'t, T: Float, const N: usize>(
    arguments: [&[T]; N],
    out: Blank<'t, T>,
    sampler: impl for<'w> FnOnce([&[f64]; N], Blank<'w, f64>) -> Filled<'w, f64>,
) -> Filled<'t, T> {
    let (len, mut room, mut results) = (out.len(), Buffers::<f64, N>::new(), Buffer::new());
    let mut wide = [&[][..]; N];
    for ((wide, argument), buffer) in wide.iter_mut().zip(arguments).zip(&mut room.0) {
        *wide = if T::SINGLE {
            buffer.blank(len).compute([argument], |[x]| x.widen()).into_slice()
        } else {
            bytemuck::cast_slice(argument)
        };
    }
    out.compute([&*sampler(wide, results.blank(len))], |[x]| T::narrow(x))
}

/// The count, or NaN to leave it [`undecided`].
#[inline(always)]
pub(super) fn accept_if(accepted: bool, count: Lane<f64>) -> f64 {
    if accepted { count.0 } else { f64::NAN }
}
