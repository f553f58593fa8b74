// `make_preconditioner`: a tree of components behind the checks that a caller's own loop needs.

#include "solve/config/registry.hpp"
#include "solve/interface/scaled_apply.hpp"

namespace linden {
namespace {

template <class T>
class Standalone final : public Preconditioner<T> {
 public:
  explicit Standalone(const Json& config)
      : config_(resolve_preconditioner(config, "preconditioner")), tree_(make_component<T>(config_)) {}

  std::string name() const override { return type_of(config_); }
  Traits traits() const override { return tree_->traits(); }
  std::string summary() const override { return system_ ? tree_->summary() : ""; }

  void apply(const Vector<T>& r, Vector<T>& z) const override {
    require_operands(r, this->domain(), z, this->range());
    apply_scaled<T>(*tree_, r, z);
  }

  void apply_transpose(const Vector<T>& r, Vector<T>& z) const override {
    require_operands(r, this->range(), z, this->domain());
    if (!transposed_) transposed_ = make_component(config_, system_->transposed());
    apply_scaled<T>(*transposed_, r, z);
  }

 private:
  void build(const LinearSystem<T>& system, Reuse reuse) override {
    const std::optional<LinearSystem<T>> earlier = std::exchange(system_, std::nullopt);
    transposed_.reset();
    tree_->setup(system, reuse == Reuse::pattern && same_pattern(system, *earlier) ? reuse : Reuse::nothing);
    system_ = system;
  }

  Json config_;
  std::unique_ptr<Preconditioner<T>> tree_;
  std::optional<LinearSystem<T>> system_;
  mutable std::unique_ptr<Preconditioner<T>> transposed_;
};

}  // namespace

template <class T>
std::unique_ptr<Preconditioner<T>> make_preconditioner(const Json& config) {
  return std::make_unique<Standalone<T>>(config);
}

#define INSTANTIATE(T) template std::unique_ptr<Preconditioner<T>> make_preconditioner<T>(const Json&);
LINDEN_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace linden
