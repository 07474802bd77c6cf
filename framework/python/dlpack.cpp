// Arrays to and from DLPack's tensors.
#include "binding.hpp"

#include <algorithm>
#include <array>

namespace binding {
namespace {

using clweave::Array;
using Code = nb::dlpack::dtype_code;
using Tensor = nb::ndarray<nb::array_api>;

constexpr nb::dlpack::dtype named(Code code, uint8_t bits) {
    return {static_cast<uint8_t>(code), bits, 1};
}

// In the order of clw_dtype.
constexpr std::array dtypes{
    named(Code::Bool, 8),      named(Code::Int, 8),    named(Code::Int, 16),
    named(Code::Int, 32),      named(Code::Int, 64),   named(Code::UInt, 8),
    named(Code::UInt, 16),     named(Code::UInt, 32),  named(Code::UInt, 64),
    named(Code::Float, 32),    named(Code::Float, 64), named(Code::Complex, 64),
    named(Code::Complex, 128), named(Code::Float, 16)};

Tensor tensor_of(const Array& array, const std::shared_ptr<void>& data, int device_type,
                 int device) {
    const clweave::Layout layout = array.layout();
    const std::vector<size_t> shape(layout.shape.begin(), layout.shape.end());
    return {data.get(),     shape.size(), shape.data(),
            owner_of(data), nullptr,      dlpack_dtype(layout.dtype),
            device_type,    device};
}

Tensor cuda_tensor(const Array& array) {
    const auto shared =
        without_gil([&](const auto& interrupted) { return array.share_with_cuda(interrupted); });
    return tensor_of(array, shared.data, nb::device::cuda::value, shared.device);
}

// `values` is a NumPy array of the caller's own. NumPy itself exports no bools before 1.25.
Tensor host_tensor(clw_dtype dtype, nb::handle values) {
    const auto view = nb::cast<nb::ndarray<nb::c_contig, nb::device::cpu>>(values, false);
    const std::vector<size_t> shape(view.shape_ptr(), view.shape_ptr() + view.ndim());
    return {view.data(), shape.size(),        shape.data(),           values,
            nullptr,     dlpack_dtype(dtype), nb::device::cpu::value, 0};
}

// Returns (array, None) for a tensor with no gaps, in row-major order. For any other, the array
// has all the elements from its lowest address to its highest, and is followed by
// (shape, strides, the place of the first element).
nb::tuple copy_tensor(const clweave::Session& session, nb::handle capsule) {
    nb::ndarray<nb::ro> tensor;
    if (!nb::try_cast(capsule, tensor, false)) {
        throw nb::type_error("__dlpack__ gave no tensor that can be read");
    }
    const auto* dtype = std::ranges::find(dtypes, tensor.dtype());
    if (dtype == dtypes.end()) {
        throw nb::type_error("clweave lacks this tensor's dtype; convert it, to float32 say");
    }
    nb::list shape;
    nb::list strides;
    int64_t lowest = 0;
    int64_t highest = 0;
    int64_t count = 1;
    bool is_packed = true;
    for (size_t axis = tensor.ndim(); axis-- > 0;) {
        const auto length = static_cast<int64_t>(tensor.shape(axis));
        const int64_t stride = length > 1 ? tensor.stride(axis) : count;
        (stride < 0 ? lowest : highest) += (length - 1) * stride;
        is_packed = is_packed && stride == count;
        count *= length;
        shape.insert(0, length);
        strides.insert(0, stride);
    }
    Pipeline::Input input{tensor.data(),
                          {static_cast<clw_dtype>(dtype - dtypes.begin()),
                           {tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim()}}};
    is_packed = is_packed || count == 0;
    if (!is_packed) {
        input.data = static_cast<const char*>(input.data) + lowest * (dtype->bits / 8);
        input.layout.shape = {highest - lowest + 1};
    }
    const int place = tensor.device_type();
    const bool is_on_host =
        place == nb::device::cpu::value || place == nb::device::cuda_host::value;
    if (!is_on_host &&
        (place != nb::device::cuda::value || tensor.device_id() != session.cuda_device())) {
        throw nb::type_error("the tensor is on another device; copy it to the host first");
    }
    Array array = without_gil([&](const auto& /*interrupted*/) {
        return is_on_host ? session.copy_in(input) : session.copy_from_cuda(input);
    });
    return nb::make_tuple(std::move(array),
                          is_packed ? nb::none()
                                    : nb::object(nb::make_tuple(shape, strides, -lowest)));
}

} // namespace

nb::dlpack::dtype dlpack_dtype(clw_dtype dtype) { return dtypes.at(dtype); }

void bind_dlpack(nb::module_& module) {
    module.def("cuda_tensor", cuda_tensor, nb::rv_policy::reference);
    module.def("host_tensor", host_tensor, nb::rv_policy::reference);
    module.def("copy_tensor", copy_tensor);
}

} // namespace binding
