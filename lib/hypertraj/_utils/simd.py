"""A numba SIMD vector type with 16 lanes of 32 bits, and its intrinsics.

Kernels that use this type are explicitly vectorised on any LLVM target, and sum in a fixed order,
so they need no ``fastmath``. A scalar operand is broadcast to every lane. The intrinsics are
callable only from compiled code, and do no bounds checking.

Each intrinsic emits LLVM IR directly. As jitted Python, each would pass through numba's full
pipeline for every operand type, which would be a large part of the first run's compile time.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import extending, types

from hypertraj.compiled import cached

WIDTH = 16  # lanes: 512 bits, one AVX-512 register or two AVX2 registers
# Vectors per batch. Below 128, so that a product of one factor in [1, 2] per vector fits a float32.
BATCH_SIZE = 120

_MANTISSA_BITS = 23  # IEEE 754 binary32, whose exponent bias is 127
_BITS_OF_ONE = 127 << _MANTISSA_BITS
# Minimax polynomial coefficients in ascending degree, for log2(1 + x) / x and 2**x on [0, 1].
# tests/embedding/test_kernels.py checks their error bounds.
_LOG2_COEFFICIENTS = (1.4387259, -0.6777842, 0.3211882, -0.0821300)
_EXP2_COEFFICIENTS = (1.0, 0.6954243, 0.2263081, 0.0782676)

SimdVector = Any
IntrinsicDefinition = tuple[Any, Callable[..., Any]]  # a signature and its codegen function
Instruction = Callable[..., ir.Value]

intrinsic: Any = extending.intrinsic
kernel = cached()
subroutine: Any = extending.register_jitable(error_model="numpy")
inlined: Any = extending.register_jitable(error_model="numpy", forceinline=True)


class SimdVectorType(types.Type):
    def __init__(self, dtype: types.Number) -> None:
        self.dtype = dtype
        super().__init__(name=f"SimdVector({dtype})")


FLOAT_VECTOR_TYPE = SimdVectorType(types.float32)
INT_VECTOR_TYPE = SimdVectorType(types.int32)
_IR_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_IR_INT_VECTOR = ir.VectorType(ir.IntType(32), WIDTH)
_IR_VECTOR_BY_DTYPE = {types.float32: _IR_FLOAT_VECTOR, types.int32: _IR_INT_VECTOR}
_FIRST_LANE = ir.IntType(32)(0)


@extending.register_model(SimdVectorType)
class _SimdVectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: SimdVectorType) -> None:
        super().__init__(manager, vector_type, _IR_VECTOR_BY_DTYPE[vector_type.dtype])


def _emit_shuffle(builder: ir.IRBuilder, vector: ir.Value, order: list[int]) -> ir.Value:
    return builder.shuffle_vector(vector, vector, _IR_INT_VECTOR(order))


def _emit_broadcast(
    context: Any, builder: ir.IRBuilder, value: ir.Value, value_type: Any, vector_type: Any
) -> Any:
    if isinstance(value_type, SimdVectorType):
        return value
    scalar = context.cast(builder, value, value_type, vector_type.dtype)
    partial_vector = builder.insert_element(
        _IR_VECTOR_BY_DTYPE[vector_type.dtype](ir.Undefined), scalar, _FIRST_LANE
    )
    return _emit_shuffle(builder, partial_vector, [0] * WIDTH)


def _emit_vector_pointer(
    context: Any, builder: ir.IRBuilder, array_type: Any, args: Any
) -> ir.Value:
    data = context.make_array(array_type)(context, builder, args[0]).data
    return builder.bitcast(
        builder.gep(data, [args[1]]), _IR_VECTOR_BY_DTYPE[array_type.dtype].as_pointer()
    )


def _clear_meminfo(
    context: Any, builder: ir.IRBuilder, numba_type: Any, value: ir.Value
) -> ir.Value:
    """Set the ``meminfo`` pointer of each array in ``value`` to null."""
    if isinstance(numba_type, types.Array):
        index = context.data_model_manager[numba_type].get_field_position("meminfo")
        return builder.insert_value(value, value.type.elements[index](None), index)
    if isinstance(numba_type, types.BaseTuple):
        for index, member_type in enumerate(cast(Any, numba_type)):
            member = _clear_meminfo(
                context, builder, member_type, builder.extract_value(value, index)
            )
            value = builder.insert_value(value, member, index)
    return value


@intrinsic
def borrow(_: Any, arguments: Any) -> IntrinsicDefinition:
    """Return an array, or a nested tuple of arrays and numbers, as views that own no memory.

    Passing such a view to a function costs no atomic reference counting. Borrow only a kernel's
    own arguments, which its caller keeps alive, and never return the views.
    """

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: Any) -> ir.Value:
        return _clear_meminfo(context, builder, arguments, args[0])

    return arguments(arguments), emit


@intrinsic
def load(_: Any, array: Any, start: Any) -> IntrinsicDefinition:
    """Load 16 elements of a contiguous array, starting at the flat index ``start``."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: Any) -> ir.Value:
        return builder.load(_emit_vector_pointer(context, builder, array, args), align=4)

    return SimdVectorType(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> IntrinsicDefinition:
    """Store 16 elements to a contiguous array, starting at the flat index ``start``."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: Any) -> None:
        builder.store(args[2], _emit_vector_pointer(context, builder, array, args), align=4)

    return types.none(array, types.intp, vector), emit


@intrinsic
def splat(_: Any, scalar: Any) -> IntrinsicDefinition:
    """Broadcast ``scalar`` to every lane."""
    result_type = INT_VECTOR_TYPE if isinstance(scalar, types.Integer) else FLOAT_VECTOR_TYPE

    def emit(context: Any, builder: ir.IRBuilder, _: Any, args: Any) -> ir.Value:
        return _emit_broadcast(context, builder, args[0], scalar, result_type)

    return result_type(scalar), emit


@intrinsic
def allocate_batch(_: Any) -> IntrinsicDefinition:
    """Allocate ``BATCH_SIZE`` float vectors on the stack, and return an indexable pointer to them.

    This is for loop fission. A long loop body is one dependency chain that fills the processor's
    out-of-order window, so several short loops over a batch take little more than half the time.
    """

    def emit(_: Any, builder: ir.IRBuilder, __: Any, ___: Any) -> ir.Value:
        with builder.goto_entry_block():
            return builder.alloca(_IR_FLOAT_VECTOR, BATCH_SIZE)

    return types.CPointer(FLOAT_VECTOR_TYPE)(), emit


@intrinsic
def select_integer(_: Any, condition: Any, if_true: Any, if_false: Any) -> IntrinsicDefinition:
    """Select one of two integers without a branch, for a condition that is hard to predict."""

    def emit(_: Any, builder: ir.IRBuilder, __: Any, args: Any) -> ir.Value:
        return builder.select(*args)

    return types.intp(types.boolean, types.intp, types.intp), emit


def _find_vector_type(left: Any, right: Any) -> SimdVectorType | None:
    return next(
        (numba_type for numba_type in (left, right) if isinstance(numba_type, SimdVectorType)), None
    )


def _make_binary_codegen(instruction: Instruction) -> Callable[..., ir.Value]:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        vector_type = _find_vector_type(*signature.args)
        left = _emit_broadcast(context, builder, args[0], signature.args[0], vector_type)
        right = _emit_broadcast(context, builder, args[1], signature.args[1], vector_type)
        return instruction(builder, left, right)

    return emit


def _make_binary_intrinsic(instruction: Instruction, result_type: Any = None) -> Any:
    """Return an intrinsic of two operands, at least one of which is a vector."""

    @intrinsic
    def operation(_: Any, left: Any, right: Any) -> IntrinsicDefinition:
        return_type: Any = result_type or _find_vector_type(left, right)
        return return_type(left, right), _make_binary_codegen(instruction)

    return operation


def _make_unary_intrinsic(
    instruction: Instruction, operand_type: SimdVectorType, result_type: Any
) -> Any:
    """Return an intrinsic of one vector operand."""

    def emit(_: Any, builder: ir.IRBuilder, __: Any, args: Any) -> ir.Value:
        return instruction(builder, args[0])

    @intrinsic
    def operation(_: Any, vector: Any) -> IntrinsicDefinition:
        return result_type(operand_type), emit

    return operation


def _define_operator(python_operator: Any, float_opcode: str, int_opcode: str) -> None:
    def emit_instruction(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        if a.type == _IR_INT_VECTOR:
            return getattr(builder, int_opcode)(a, b)
        return getattr(builder, float_opcode)(a, b, flags=["contract"])

    extending.type_callable(python_operator)(lambda _: _find_vector_type)
    for operands in (
        (SimdVectorType, SimdVectorType),
        (SimdVectorType, types.Number),
        (types.Number, SimdVectorType),
    ):
        extending.lower_builtin(python_operator, *operands)(_make_binary_codegen(emit_instruction))


_define_operator(operator.add, "fadd", "add")
_define_operator(operator.sub, "fsub", "sub")
_define_operator(operator.mul, "fmul", "mul")
_define_operator(operator.truediv, "fdiv", "sdiv")


def _emit_llvm_call(builder: ir.IRBuilder, name: str, *vectors: ir.Value) -> ir.Value:
    signature = ir.FunctionType(_IR_FLOAT_VECTOR, [_IR_FLOAT_VECTOR] * len(vectors))
    function = builder.module.declare_intrinsic(f"llvm.{name}.v{WIDTH}f32", fnty=signature)
    return builder.call(function, vectors)


def _emit_any_less(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    mask = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", mask, mask.type(0))


def _emit_minimum(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _emit_maximum(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _emit_reduction(builder: ir.IRBuilder, vector: ir.Value, combine: Instruction) -> ir.Value:
    """Reduce all lanes with a four-step butterfly, which leaves the result in every lane."""
    for stride in (8, 4, 2, 1):
        partner = _emit_shuffle(builder, vector, [lane ^ stride for lane in range(WIDTH)])
        vector = combine(builder, vector, partner)
    return vector


def _emit_sum(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    return builder.extract_element(_emit_reduction(builder, vector, ir.IRBuilder.fadd), _FIRST_LANE)


def _emit_argmin(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    min_value = _emit_reduction(builder, vector, _emit_minimum)
    mask = builder.bitcast(builder.fcmp_unordered("==", vector, min_value), ir.IntType(WIDTH))
    return builder.cttz(mask, ir.IntType(1)(0))


minimum = _make_binary_intrinsic(_emit_minimum)
maximum = _make_binary_intrinsic(_emit_maximum)
any_less = _make_binary_intrinsic(_emit_any_less, types.boolean)
reduce_argmin = _make_unary_intrinsic(_emit_argmin, FLOAT_VECTOR_TYPE, types.uint16)
reduce_sum = _make_unary_intrinsic(_emit_sum, FLOAT_VECTOR_TYPE, types.float32)
absolute = _make_unary_intrinsic(
    lambda builder, x: _emit_llvm_call(builder, "fabs", x), FLOAT_VECTOR_TYPE, FLOAT_VECTOR_TYPE
)
negative_absolute = _make_unary_intrinsic(
    lambda builder, x: builder.fneg(_emit_llvm_call(builder, "fabs", x)),
    FLOAT_VECTOR_TYPE,
    FLOAT_VECTOR_TYPE,
)
positive_part = _make_unary_intrinsic(
    lambda builder, x: _emit_llvm_call(builder, "maxnum", x, _make_float_constant(0.0)),
    FLOAT_VECTOR_TYPE,
    FLOAT_VECTOR_TYPE,
)
to_float = _make_unary_intrinsic(
    lambda builder, x: builder.sitofp(x, _IR_FLOAT_VECTOR), INT_VECTOR_TYPE, FLOAT_VECTOR_TYPE
)
to_int = _make_unary_intrinsic(
    lambda builder, x: builder.fptosi(x, _IR_INT_VECTOR), FLOAT_VECTOR_TYPE, INT_VECTOR_TYPE
)


def _make_float_constant(value: float) -> ir.Constant:
    return _IR_FLOAT_VECTOR([value] * WIDTH)


def _make_int_constant(value: int) -> ir.Constant:
    return _IR_INT_VECTOR([value] * WIDTH)


def _emit_multiply_add(
    builder: ir.IRBuilder, a: ir.Value, b: ir.Value, addend: ir.Value
) -> ir.Value:
    return builder.fadd(addend, builder.fmul(a, b, flags=["contract"]), flags=["contract"])


def _emit_polynomial(
    builder: ir.IRBuilder, x: ir.Value, coefficients: tuple[float, ...]
) -> ir.Value:
    """Evaluate a polynomial by Horner's rule, with ``coefficients`` in ascending degree."""
    value = _make_float_constant(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        value = _emit_multiply_add(builder, x, value, _make_float_constant(coefficient))
    return value


def _emit_log2(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """Return log2(x) to within 2e-4, as the exponent plus a polynomial. Zero gives -127."""
    bits = builder.sub(builder.bitcast(x, _IR_INT_VECTOR), _make_int_constant(_BITS_OF_ONE))
    exponent = builder.sitofp(
        builder.ashr(bits, _make_int_constant(_MANTISSA_BITS)), _IR_FLOAT_VECTOR
    )
    mantissa_bits = builder.and_(bits, _make_int_constant((1 << _MANTISSA_BITS) - 1))
    fraction = builder.sitofp(mantissa_bits, _IR_FLOAT_VECTOR)  # in units of 2**-23
    coefficients = tuple(
        coefficient / 2 ** (_MANTISSA_BITS * power)
        for power, coefficient in enumerate(_LOG2_COEFFICIENTS, 1)
    )
    return _emit_multiply_add(
        builder, fraction, _emit_polynomial(builder, fraction, coefficients), exponent
    )


def _emit_exp2(builder: ir.IRBuilder, x: ir.Value) -> ir.Value:
    """Return 2**x for x < 127, with a relative error below 1/9,000. x is clamped to at least -60."""
    # Clamp so that products do not become denormal, which is slow.
    x = _emit_maximum(builder, x, _make_float_constant(-60.0))
    integer_part = _emit_llvm_call(builder, "floor", x)
    mantissa = _emit_polynomial(builder, builder.fsub(x, integer_part), _EXP2_COEFFICIENTS)
    exponent_bits = builder.shl(
        builder.fptosi(integer_part, _IR_INT_VECTOR), _make_int_constant(_MANTISSA_BITS)
    )
    bits = builder.add(builder.bitcast(mantissa, _IR_INT_VECTOR), exponent_bits)
    return builder.bitcast(bits, _IR_FLOAT_VECTOR)


log2 = _make_unary_intrinsic(_emit_log2, FLOAT_VECTOR_TYPE, FLOAT_VECTOR_TYPE)
exp2 = _make_unary_intrinsic(_emit_exp2, FLOAT_VECTOR_TYPE, FLOAT_VECTOR_TYPE)
